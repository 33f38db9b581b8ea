/** Answers that a real API server cannot be made to give. `e2e/src/kubeconfig.test.ts` has the real one. */
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createKubeClient } from "./client.ts";
import { createClusterApi } from "./http-cluster-api.ts";
import { collect, CONFIG_MAPS } from "./testing/fixtures.ts";

async function clientOf(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const config = new KubeConfig();
  const address = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  config.loadFromClusterAndUser(
    { name: "c", server: address, skipTLSVerify: true },
    { name: "u", token: "hunter2" },
  );
  return createKubeClient(config);
}

const { signal } = new AbortController();

describe("a request", () => {
  it.each<[string, RequestListener]>([
    ["never begins", () => {}],
    ["stalls", (_, response) => void response.write("{")],
    ["stalls in a refusal", (_, response) => void response.writeHead(500).write("{")],
  ])("fails when its answer %s", async (_, listener) => {
    const client = await clientOf(listener);
    await expect(client.request({ path: "/", timeoutMs: 100 })).rejects.toMatchObject({
      kind: "unavailable",
      message: expect.stringContaining("no answer for 0.1 s"),
    });
  });

  it("never gives half an answer for a whole one", async () => {
    const client = await clientOf((_, response) => void response.write("{}", () => response.destroy()));
    await expect(client.request({ path: "/" })).rejects.toMatchObject({ kind: "unavailable" });
  });

  it.each([
    ["GET", 2],
    ["PATCH", 1],
  ])("by %s is sent %i times when a pooled connection breaks", async (method, times) => {
    let arrivals = 0;
    const client = await clientOf((request, response) => {
      if (request.url === "/second" && ++arrivals === 1) response.destroy();
      else response.end("{}");
    });
    await client.request({ path: "/first" });
    const [outcome] = await Promise.allSettled([client.request({ method, path: "/second" })]);
    expect([arrivals, outcome.status]).toEqual([times, times === 2 ? "fulfilled" : "rejected"]);
  });

  it("follows no redirect, and sends no token in clear text", async () => {
    const seen: unknown[] = [];
    const client = await clientOf((request, response) => {
      seen.push(request.headers.authorization);
      response.writeHead(302, { location: "/login" }).end("<html>");
    });
    await expect(client.request({ path: "/" })).rejects.toThrow("the API server answered 302");
    expect(seen).toEqual([undefined]);
  });
});

describe("a stream", () => {
  it("fails when the server falls silent", async () => {
    const client = await clientOf((_, response) => void response.write("a"));
    await expect(collect(await client.stream({ path: "/" }, 100))).rejects.toThrow("no answer for 0.1 s");
  });

  it("does not take a slow reader for a silent server", async () => {
    let finish = () => {};
    const client = await clientOf((_, response) => {
      response.write("a");
      finish = () => void response.end("b");
    });
    const chunks = await client.stream({ path: "/" }, 60_000);
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    let text = "";
    for await (const chunk of chunks) {
      vi.advanceTimersByTime(120_000);
      if ((text += String(chunk)) === "a") finish();
    }
    expect(text).toBe("ab");
  });
});

describe("discovery", () => {
  const entry = (name: string) => ({ name, kind: "Thing", namespaced: true, verbs: ["list", "watch"] });

  it("reports a group that does not answer as stale, so that its types are not taken for gone", async () => {
    const answers: Record<string, object> = {
      "/api": { kind: "APIVersions", versions: ["v1"] },
      "/api/v1": { resources: [entry("pods"), entry("pods/log"), { name: "bindings", verbs: null }] },
      "/apis": { kind: "APIGroupList", groups: [{ name: "down.io", versions: [{ version: "v1" }] }] },
    };
    const client = await clientOf(({ url }, response) => {
      response.writeHead(answers[url!] ? 200 : 503).end(JSON.stringify(answers[url!]));
    });
    expect(await createClusterApi(client).discover(signal)).toMatchObject({
      resources: [{ plural: "pods" }],
      staleGroups: ["down.io"],
    });
  });

  it.each(["<html>", "{}", "[]", '{"kind":"Status","status":"Failure"}'])(
    "does not take %s for a cluster without types, nor for an empty list",
    async (body) => {
      const api = createClusterApi(await clientOf((_, response) => void response.end(body)));
      await expect(api.discover(signal)).rejects.toThrow("malformed");
      await expect(api.list({ resource: CONFIG_MAPS }, { limit: 1 }, signal)).rejects.toThrow("malformed");
    },
  );
});
