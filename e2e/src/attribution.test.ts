/** One API server feeds three names at once: by its webhook, by its audit log, and by both. */
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it, vi } from "vitest";
import type { User } from "./servers/kubernetes-files.ts";
import { type Cluster, startCluster } from "./servers/kubernetes.ts";
import { freePort } from "./servers/ports.ts";
import { createUser, type Service } from "./spoor.ts";

const TOKEN = "the-admission-token";
const NAMES = ["reviewed", "audited", "both"];
const MAPS = "/api/v1/namespaces/shop/configmaps";
const WEB = "/apis/apps/v1/namespaces/shop/deployments/web";
const PATIENCE = { timeout: 40_000, interval: 500 };

const user = createUser();
let cluster: Cluster;
let spoor: Service;
/** Who made each version. */
const truth = new Map<string, User>();

async function write(as: User, method: string, path: string, body?: unknown, contentType?: string) {
  const reply = await cluster.request(method, path, { as, body, contentType });
  truth.set(reply.metadata.resourceVersion, as);
  return reply;
}

const changesIn = async (name: string, query = ""): Promise<any[]> =>
  (await spoor.get(`/api/v1/changes?cluster=${name}&limit=500&${query}`)).items;
const metrics = async () => (await fetch(`${spoor.url}/metrics`)).text();

beforeAll(async () => {
  cluster = await startCluster({ controllers: true, auditLevel: "RequestResponse" });
  const address = `127.0.0.1:${await freePort()}`;
  spoor = await user.serve([
    "up",
    `--kubeconfig=${cluster.kubeconfig}`,
    ...NAMES.map((name) => `--context=${name}=admin`),
    "--resources=ns,cm,secrets,deploy,rs,pods,svc,validatingwebhookconfigurations",
    ...["audited", "both"].map((name) => `--audit-file=${name}=${cluster.auditLog}`),
    `--evidence-listen=${address}`,
    `--admission-token=${TOKEN}`,
    `--tls-cert=${cluster.caFile}`,
    `--tls-key=${join(cluster.folder, "tls.key")}`,
  ]);
  const caBundle = await readFile(cluster.caFile, "base64");
  const webhooks = ["reviewed", "both"].map((name) => ({
    name: `${name}.spoor.example`,
    clientConfig: { url: `https://${address}/admission/${name}/${TOKEN}`, caBundle },
    rules: [
      {
        apiGroups: ["*"],
        apiVersions: ["*"],
        resources: ["*/*"],
        operations: ["CREATE", "UPDATE", "DELETE"],
      },
    ],
    failurePolicy: "Ignore",
    sideEffects: "NoneOnDryRun",
    admissionReviewVersions: ["v1"],
  }));
  const body = { metadata: { name: "spoor" }, webhooks };
  await cluster.request("POST", "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations", {
    body,
  });
  await vi.waitFor(async () => {
    await cluster.request("POST", "/api/v1/namespaces?dryRun=All", { body: { metadata: { name: "probe" } } });
    expect(await metrics()).toMatch(/cluster="both",source="admission",outcome="dry-run"/);
  }, PATIENCE);
}, 180_000);

afterAll(async () => {
  await user.cleanUp();
  await cluster?.stop();
});

it("names each writer, with either source", async () => {
  await write("admin", "POST", "/api/v1/namespaces", { metadata: { name: "shop" } });
  await write("alice", "POST", MAPS, { metadata: { generateName: "job-" } });
  await write("alice", "POST", MAPS, { metadata: { name: "hot" }, data: { a: "1", b: "1" } });
  await write("alice", "PATCH", `${MAPS}/hot`, { data: { a: "2", b: null } });
  await cluster.request("PATCH", `${MAPS}/hot`, { as: "bob", body: { data: { a: "2" } } });
  await cluster.request("PATCH", `${MAPS}/hot?dryRun=All`, { as: "bob", body: { data: { a: "3" } } });
  await write(
    "alice",
    "PATCH",
    `${MAPS}/hot`,
    [{ op: "replace", path: "/data/a", value: "3" }],
    "application/json-patch+json",
  );
  const writers = ["alice", "bob", "deploy-bot"] as const;
  await Promise.all(
    Array.from({ length: 24 }, (_, i) =>
      write(writers[i % 3]!, "PATCH", `${MAPS}/hot`, { data: { n: `${i}` } }),
    ),
  );
  await write("bob", "POST", "/api/v1/namespaces/shop/secrets", {
    metadata: { name: "db" },
    stringData: { password: "first-value" },
  });
  await write("alice", "PATCH", "/api/v1/namespaces/shop/secrets/db", {
    stringData: { password: "second-value" },
  });
  await write("bob", "POST", "/api/v1/namespaces/shop/services", {
    metadata: { name: "web" },
    spec: { ports: [{ name: "a", port: 80 }] },
  });
  const strategic = "application/strategic-merge-patch+json";
  await write(
    "alice",
    "PATCH",
    "/api/v1/namespaces/shop/services/web",
    { spec: { ports: [{ name: "b", port: 81 }] } },
    strategic,
  );

  const labels = { app: "web" };
  const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: "web:1" }] } };
  const manifest = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: { selector: { matchLabels: labels }, template },
  };
  await write("deploy-bot", "PATCH", `${WEB}?fieldManager=ci`, manifest, "application/apply-patch+yaml");
  await write(
    "alice",
    "PATCH",
    WEB,
    { spec: { template: { spec: { containers: [{ name: "proxy", image: "proxy:1" }] } } } },
    strategic,
  );
  await write("bob", "PATCH", `${WEB}/scale`, { spec: { replicas: 2 } });

  for (const name of NAMES) {
    await vi.waitFor(async () => {
      const actors = new Map(
        (await changesIn(name)).map(({ resourceVersion, actor }) => [resourceVersion, actor]),
      );
      const named = [...truth.keys()].map(
        (version) => `${name} ${version} ${actors.get(version)?.grade} ${actors.get(version)?.user}`,
      );
      expect(named).toEqual([...truth].map(([version, as]) => `${name} ${version} exact ${as}`));
    }, PATIENCE);
  }
}, 150_000);

it("shows who asked for a deletion, and what it set off", async () => {
  await cluster.request("POST", MAPS, {
    body: { metadata: { name: "stuck", finalizers: ["example.com/hold"] } },
  });
  await cluster.request("DELETE", `${MAPS}/stuck`, { as: "bob" });
  await cluster.request("PATCH", `${MAPS}/stuck`, { as: "alice", body: { metadata: { finalizers: null } } });
  await vi.waitFor(async () => expect(await changesIn("both", "kind=pods")).not.toEqual([]), PATIENCE);
  await cluster.request("DELETE", WEB, { as: "alice" });
  for (const name of NAMES) {
    await vi.waitFor(async () => {
      const [deletion] = await changesIn(name, "type=delete&name=stuck");
      expect(deletion).toMatchObject({
        actor: { grade: "exact", user: "alice" },
        requestedBy: { user: "bob" },
      });
    }, PATIENCE);
  }
  await vi.waitFor(async () => {
    const [pod] = await changesIn("both", "type=delete&kind=pods");
    const { stdout } = await user.run(["show", pod.id, "--server", spoor.url]);
    expect(stdout).toMatch(/after alice deleted Deployment web \(both:\d+\)/);
    expect(stdout).toMatch(
      /Evidence: +audit: delete by system:serviceaccount:kube-system:generic-garbage-collector/,
    );
  }, PATIENCE);
}, 150_000);

it("hides its token in the webhook's configuration, and reports its sources", async () => {
  const [{ id }] = await changesIn("both", "kind=validatingwebhookconfigurations");
  const detail = JSON.stringify(await spoor.get(`/api/v1/changes/${id}`));
  expect(detail).toContain("/admission/both/redacted:");
  expect(detail).not.toContain(TOKEN);
  const { stdout } = await user.run(["coverage", "--cluster", "both", "--server", spoor.url]);
  expect(stdout).toMatch(/receiving +admission evidence/);
  expect(stdout).toMatch(/receiving +audit-file evidence/);
});
