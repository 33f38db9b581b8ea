import { once } from "node:events";
import { createServer, get } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, it, onTestFinished } from "vitest";
import { MAX_OPEN, withLimits } from "./request-limits.ts";

it.each([
  ["questions", "/api/v1/changes?limit=1", "/x/../%61pi/v1/stats", "/api/v1/stream"],
  ["streams", "/api/v1/stream", "/api/v1/%73tream?kind=cm", "/api/v1/changes"],
] as const)("refuses %s past the limit, until one ends", async (kind, path, sameKind, otherKind) => {
  const server = createServer(withLimits(async (_, response) => response.flushHeaders()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  async function ask(target: string) {
    const request = get({ host: "127.0.0.1", port: (server.address() as AddressInfo).port, path: target });
    const [response] = await once(request, "response");
    return response.on("error", () => {});
  }

  const [first] = await Promise.all(Array.from({ length: MAX_OPEN[kind] }, () => ask(path)));
  expect(await ask(sameKind)).toMatchObject({ statusCode: 429, headers: { "retry-after": "1" } });
  expect([(await ask(otherKind)).statusCode, (await ask("/index.html")).statusCode]).toEqual([200, 200]);
  first.destroy();
  await expect.poll(async () => (await ask(path)).statusCode).toBe(200);
});
