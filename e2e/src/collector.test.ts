import { configMapCursors } from "@spoor/collector/cursors/config-map";
import { fileCursors } from "@spoor/collector/cursors/file";
import { runCollector } from "@spoor/collector/testing/run-collector";
import { createKubeClient } from "@spoor/kube/client";
import { createClusterApi } from "@spoor/kube/http-cluster-api";
import { loadKubeConfig } from "@spoor/kube/kubeconfig";
import { afterAll, beforeAll, expect, it, onTestFinished } from "vitest";
import { CRDS, createCrd } from "./custom-types.ts";
import { type Cluster, startCluster } from "./servers/kubernetes.ts";

const MAPS = "/api/v1/namespaces/default/configmaps";

let cluster: Cluster;
beforeAll(async () => void (cluster = await startCluster()));
afterAll(() => cluster?.stop());

const clientOf = (user = "admin") => createKubeClient(loadKubeConfig(cluster.kubeconfig), user);
const post = (path: string, body: unknown) => cluster.request("POST", path, { body });
const cursorFile = (name: string) => fileCursors(`${cluster.folder}/${name}.json`);

async function start(options = {}, user?: string) {
  const run = runCollector({ api: createClusterApi(clientOf(user)), ...options });
  onTestFinished(() => run.stop());
  await expect.poll(() => run.status().ready).toBe(true);
  return run;
}

async function define(kind: string) {
  const plural = await createCrd(cluster, kind, { scope: "Cluster" });
  await expect.poll(() => cluster.request("GET", `/apis/example.io/v1/${plural}`)).toBeTruthy();
}

it("lists every built-in type in few sends, then chains its events", async () => {
  const names = Array.from({ length: 120 }, (_, i) => `many-${i}`);
  await Promise.all(names.map((name) => post(MAPS, { metadata: { name } })));
  const run = await start({ lingerMs: 500 });
  const types = run.status().scopes.map(({ type }) => type);
  expect(types.length).toBeGreaterThan(50);
  expect(types.filter((type) => /^(events|leases)/.test(type))).toEqual([]);
  expect(run.sends.length).toBeLessThan(types.length / 2);
  expect(run.listed("configmaps")).toEqual(expect.arrayContaining(names.map((name) => `default/${name}`)));
  const pages = run.all("page", "configmaps");
  expect(pages.length).toBeGreaterThan(1);
  expect([...pages.map(({ range }) => range.from), null]).toEqual([
    "",
    ...pages.map(({ range }) => range.to),
  ]);
  expect(pages[0].snapshots[0].object).toMatchObject({ apiVersion: "v1", kind: "ConfigMap" });
  const system = await cluster.request("GET", "/api/v1/namespaces/kube-system");
  expect(run.all("probe", "pods")[0]).toMatchObject({
    clusterUid: system.metadata.uid,
    resource: { shortNames: ["po"] },
  });

  await post("/api/v1/namespaces/default/secrets", { metadata: { name: "s" }, stringData: { k: "hunter2" } });
  const patched = await cluster.request("PATCH", `${MAPS}/many-1`, { body: { data: { a: "é" } } });
  await cluster.request("DELETE", `${MAPS}/many-1`);
  await expect.poll(() => run.changes("configmaps")).toHaveLength(2);
  const [update, deletion] = run.changes("configmaps");
  expect(update.snapshot.object).toEqual(patched);
  expect(update).toMatchObject({ prev: pages[0].rv, rv: patched.metadata.resourceVersion });
  expect(deletion).toMatchObject({ prev: update.rv, deleted: true });
  await expect.poll(() => run.changes("secrets")).toHaveLength(1);
  expect(run.changes("secrets")[0].snapshot.text).not.toContain(btoa("hunter2"));
  expect(run.warnings).toEqual([]);
});

it("follows a CRD as it comes and goes", async () => {
  const type = "widgets.example.io";
  const run = await start();
  await define("Widget");
  await expect.poll(() => run.stateOf(type), { timeout: 15_000 }).toBe("watching");
  const widget =
    '{"apiVersion":"example.io/v1","kind":"Widget","metadata":{"name":"w"},"n":9007199254740993}';
  await post("/apis/example.io/v1/widgets", widget);
  await cluster.request("DELETE", `${CRDS}/${type}`);
  await expect.poll(() => run.stateOf(type)).toBeUndefined();
  expect(run.changes(type).map(({ snapshot, deleted }) => [snapshot.object.n, deleted])).toEqual([
    [9007199254740993n, undefined],
    [9007199254740993n, true],
  ]);
  expect(run.all("page", type).map(({ snapshots }) => snapshots)).toEqual([[], []]);
});

it("resumes from its cursor, and notices a CRD that went meanwhile", async () => {
  const type = "gadgets.example.io";
  await define("Gadget");
  const options = { cursors: cursorFile("resume"), resources: ["cm", "gadgets"] };
  await (await start(options)).stop();
  await post(MAPS, { metadata: { name: "while-down" } });
  await cluster.request("DELETE", `${CRDS}/${type}`);
  await expect
    .poll(() => cluster.request("GET", "/apis/example.io/v1/gadgets").catch(String))
    .toContain("404");

  const run = await start(options);
  await expect.poll(() => run.changes("configmaps")[0]?.snapshot.object.metadata.name).toBe("while-down");
  expect(run.all("page").map((page) => [page.type, page.snapshots])).toEqual([[type, []]]);
});

it("works with Roles in two namespaces, and says once what is forbidden", async () => {
  for (const name of ["a", "b"]) {
    await post("/api/v1/namespaces", { metadata: { name } });
    await post(`/api/v1/namespaces/${name}/configmaps`, { metadata: { name: "x" } });
    await cluster.kubectl(`-n ${name} create role r --verb=list,watch --resource=configmaps`.split(" "));
    await cluster.kubectl(`-n ${name} create rolebinding r --role=r --user=viewer`.split(" "));
  }
  const run = await start({ namespaces: ["a", "b"] }, "viewer");
  await run.stop();
  expect(run.listed("configmaps").sort()).toEqual(["a/x", "b/x"]);
  expect(run.all("page")).toHaveLength(2);
  expect(run.all("report")[0].scopes).toContainEqual(
    expect.objectContaining({ type: "pods", namespace: "b", state: "forbidden" }),
  );
  expect(run.warnings).toHaveLength(1);
});

it("keeps its cursor in a ConfigMap, which it does not record", async () => {
  const cursors = configMapCursors(clientOf(), { namespace: "default", name: "cursor" });
  const first = await start({ cursors, resources: ["cm"] });
  await expect.poll(() => cursors.load()).toBeDefined();
  await post(MAPS, { metadata: { name: "after-save" } });
  await expect.poll(() => first.changes("configmaps")).toHaveLength(1);
  await first.stop();
  expect(first.changes("configmaps")[0].snapshot.object.metadata.name).toBe("after-save");
  expect((await start({ cursors, resources: ["cm"] })).all("page")).toEqual([]);
});

it("lists again after a 410", async () => {
  const options = { cursors: cursorFile("expired"), resources: ["cm"] };
  await (await start(options)).stop();
  await post(MAPS, { metadata: { name: "missed" } });
  await cluster.restartApiServer();
  const run = await start(options);
  await expect.poll(() => run.listed("configmaps")).toContain("default/missed");
});

it("is not disturbed by a broken APIService", async () => {
  const service = { namespace: "default", name: "absent" };
  const spec = {
    group: "broken.example.io",
    version: "v1",
    service,
    groupPriorityMinimum: 1,
    versionPriority: 1,
  };
  await post("/apis/apiregistration.k8s.io/v1/apiservices", {
    metadata: { name: "v1.broken.example.io" },
    spec,
  });
  const api = createClusterApi(clientOf());
  await expect
    .poll(async () => (await api.discover(new AbortController().signal)).staleGroups)
    .toEqual([spec.group]);
  const run = await start();
  expect(new Set(run.status().scopes.map(({ state }) => state))).toEqual(new Set(["watching"]));
});
