import { once } from "node:events";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { connect } from "node:net";
import { delimiter, join } from "node:path";
import { createKubeClient, jsonOf, type KubeClient } from "@spoor/kube/client";
import { loadKubeConfig } from "@spoor/kube/kubeconfig";
import { afterAll, afterEach, beforeAll, expect, it, onTestFinished, vi } from "vitest";
import { type Cluster, startCluster } from "./servers/kubernetes.ts";
import { freePort } from "./servers/ports.ts";

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());
afterEach(() => void vi.unstubAllEnvs());

const path = (name: string) => join(cluster.folder, name);

async function write(user: object, settings = {}, name = "config") {
  const config = {
    "current-context": "c",
    contexts: [{ name: "c", context: { cluster: "c", user: "u" } }],
    clusters: [
      { name: "c", cluster: { server: cluster.server, "certificate-authority": "tls.crt", ...settings } },
    ],
    users: [{ name: "u", user }],
  };
  await writeFile(path(name), JSON.stringify(config));
  return path(name);
}

const open = async (user: object, settings = {}) =>
  createKubeClient(loadKubeConfig(await write(user, settings)));

async function whoAmI(client: KubeClient) {
  const request = { method: "POST", path: "/apis/authentication.k8s.io/v1/selfsubjectreviews", body: "{}" };
  return (jsonOf(await client.request(request)) as any).status.userInfo.username;
}

it("runs an exec plugin once for many requests", async () => {
  const credential = JSON.stringify({ status: { token: cluster.tokens.alice } });
  const script = `#!/bin/sh\necho "$KUBERNETES_EXEC_INFO" >> "$0.log"\necho '${credential}'\n`;
  await writeFile(path("plugin"), script, { mode: 0o700 });
  const client = await open({ exec: { command: "./plugin" } });
  expect(await Promise.all([whoAmI(client), whoAmI(client)])).toEqual(["alice", "alice"]);
  await whoAmI(client);
  expect((await readFile(path("plugin.log"), "utf8")).match(/ExecCredential/g)).toHaveLength(1);
});

it("reads a token file again when its token is refused", async () => {
  await writeFile(path("token"), "expired\n");
  const client = await open({ tokenFile: "token" });
  await expect(whoAmI(client)).rejects.toMatchObject({
    kind: "denied",
    hint: expect.stringContaining("expired"),
  });
  await writeFile(path("token"), `${cluster.tokens.bob}\n`);
  await expect.poll(() => whoAmI(client), { timeout: 20_000 }).toBe("bob");
});

it("impersonates", async () => {
  expect(await whoAmI(await open({ token: cluster.tokens.admin, as: "bob", "as-groups": ["x"] }))).toBe(
    "bob",
  );
});

it("keeps one tunnel through a proxy", async () => {
  let tunnels = 0;
  const proxy = createServer().on("connect", (_, socket) => {
    tunnels++;
    const upstream = connect(Number(new URL(cluster.server).port), "127.0.0.1");
    for (const side of [socket, upstream]) side.on("error", () => {});
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(upstream).pipe(socket);
  });
  const port = await freePort();
  await once(proxy.listen(port, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const client = await open({ token: cluster.tokens.bob }, { "proxy-url": `http://127.0.0.1:${port}` });
  expect([await whoAmI(client), await whoAmI(client), tunnels]).toEqual(["bob", "bob", 1]);
});

it("merges the files in KUBECONFIG, the first winning", async () => {
  const first = await write({ token: cluster.tokens.alice }, {}, "first");
  const second = await write({ token: cluster.tokens.bob }, {}, "second");
  vi.stubEnv("KUBECONFIG", [path("absent"), first, second, cluster.kubeconfig].join(delimiter));
  expect(await whoAmI(createKubeClient(loadKubeConfig()))).toBe("alice");
  expect(await whoAmI(createKubeClient(loadKubeConfig(), "viewer"))).toBe("viewer");
});

it("uses a Pod's service account, and otherwise guesses nothing", async () => {
  vi.stubEnv("KUBECONFIG", path("absent"));
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  vi.stubEnv("KUBERNETES_SERVICE_PORT", new URL(cluster.server).port);
  expect(() => loadKubeConfig(undefined, cluster.folder)).toThrow("there is no kubeconfig");
  const mount = path("var/run/secrets/kubernetes.io/serviceaccount");
  await mkdir(mount, { recursive: true });
  await writeFile(join(mount, "token"), cluster.tokens.bob);
  await copyFile(cluster.caFile, join(mount, "ca.crt"));
  expect(await whoAmI(createKubeClient(loadKubeConfig(undefined, cluster.folder)))).toBe("bob");
});

it("names the cause of a failure", async () => {
  await expect(whoAmI(await open({}, { "certificate-authority": undefined }))).rejects.toThrow(/^TLS with/);
  await expect(whoAmI(await open({}, { server: `https://127.0.0.1:${await freePort()}` }))).rejects.toThrow(
    /^cannot reach/,
  );
  await expect(whoAmI(await open({ exec: { command: "./absent" } }))).rejects.toThrow(/credential plugin/);
  expect(() => createKubeClient(loadKubeConfig(cluster.kubeconfig), "nope")).toThrow('no context "nope"');
  await writeFile(path("broken"), "users:\n  token: [hunter2\n x");
  expect(() => loadKubeConfig(path("broken"))).toThrow(/: line \d is not valid YAML \(\w+\)$/);
});
