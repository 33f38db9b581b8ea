import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { afterAll, expect, it } from "vitest";
import { connect } from "./connect.ts";

const requests: string[] = [];
const server = createServer(({ url }, response) => response.writeHead(500).end(requests.push(url!) && ""));
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => void server.close());

const cluster = connect({
  currentContext: "test",
  contexts: [{ name: "test", cluster: "test", user: "test" }],
  clusters: [
    {
      name: "test",
      server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
      skipTLSVerify: true,
    },
  ],
  users: [{ name: "test" }],
} as any);
const web = { kind: "deploy", name: "web" };
const manifest = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a", namespace: "shop" } };

it.each([
  ["no edit", web, "exactly one of"],
  ["two edits", { ...web, patch: {}, set: {} }, "exactly one of"],
  ["no kind", { name: "web", patch: {} }, "`kind` is missing"],
  ["no name", { kind: "deploy", patch: {} }, "needs the `name`"],
  [
    "a value that JSON would turn into a removal",
    { ...web, set: { "spec.replicas": Number.NaN } },
    "cannot be NaN",
  ],
  ["an infinite value", { ...web, set: { "spec.replicas": 1 / 0 } }, "cannot be Infinity"],
  ["such a value deep in a patch", { ...web, patch: { spec: { replicas: Number.NaN } } }, "cannot be NaN"],
  ["an undefined value", { ...web, set: { "spec.replicas": undefined } }, "cannot be undefined"],
  ["a manifest from another namespace", { manifest, namespace: "ops" }, "does not match the namespace"],
])("refuses a patch with %s, and sends nothing", async (_, options, words) => {
  await expect(cluster.patch(options as any)).rejects.toMatchObject({
    kind: "invalid",
    message: expect.stringContaining(words),
  });
  expect(requests).toEqual([]);
});
