import { rm } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, expect, it } from "vitest";
import { createCrd } from "./custom-types.ts";
import { type Cluster, startCluster } from "./servers/kubernetes.ts";
import { createUser, type Service } from "./spoor.ts";

const user = createUser();
const archive = join(user.home, "archive");
let cluster: Cluster;
let up: Service;

const run = (words: string) => user.run([...words.split(" "), "--archive", archive]);
const outages = async (query = "") => (await up.get(`/api/v1/coverage?${query}`)).outages;

async function startUp() {
  const source = ["--kubeconfig", cluster.kubeconfig, "--context", "prod=admin"];
  up = await user.serve(["up", ...source, "--audit-file", cluster.auditLog, "--archive", archive]);
}

beforeAll(async () => {
  cluster = await startCluster({ auditLevel: "Metadata" });
  await startUp();
});

afterAll(async () => {
  await user.cleanUp();
  await cluster?.stop();
});

it("shows a clean stop on a quiet cluster at once, and afterwards that it missed nothing", async () => {
  const running = new Date().toISOString();
  await up.stop();
  expect(await run("coverage --strict")).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/^prod {2}stopped[^]*to now +the collector was shut down/),
    stderr: expect.stringContaining("the record stops at"),
  });

  const stopped = new Date().toISOString();
  await startUp();
  await expect.poll(outages).toMatchObject([{ collector: "stopped", mayHaveMissed: false }]);
  const [{ from, to }] = await outages();
  expect([running, from, stopped, to].toSorted((a, b) => a.localeCompare(b))).toEqual([
    running,
    from,
    stopped,
    to,
  ]);
  expect(await run("coverage --strict")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^prod {2}recording[^]*shut down.*: nothing was missed/),
  });
});

it("shows a kill and a restart of the API server as one outage, which begins after the last change", async () => {
  await cluster.kubectl(["create", "configmap", "last"]);
  await expect.poll(async () => (await up.get("/api/v1/changes?name=last")).items).toHaveLength(1);
  const [{ time }] = (await up.get("/api/v1/changes?name=last")).items;
  await up.stop("SIGKILL");
  await cluster.restartApiServer();
  await startUp();

  await expect
    .poll(() => outages(`since=${time}`))
    .toMatchObject([{ collector: "silent", reason: "not watched", mayHaveMissed: true }]);
  const [{ from, scopes }] = await outages();
  expect(from >= time).toBe(true);
  expect(scopes.length).toBeGreaterThan(30);
});

it("records the objects of a CRD as deleted that went while the collector had no cursor", async () => {
  await createCrd(cluster, "Widget");
  const body = { apiVersion: "example.io/v1", kind: "Widget", metadata: { name: "doomed" } };
  await expect
    .poll(() => cluster.request("POST", "/apis/example.io/v1/namespaces/default/widgets", { body }))
    .toBeDefined();
  const story = async () => (await up.get("/api/v1/changes?name=doomed")).items;
  await expect.poll(story).toMatchObject([{ type: "create" }]);

  await up.stop();
  await rm(join(archive, ".spoor", "cursors"), { recursive: true });
  await cluster.kubectl(["delete", "crd", "widgets.example.io"]);
  await startUp();
  await expect.poll(story).toMatchObject([{ type: "delete", inferred: true }, { type: "create" }]);
  expect((await up.get("/api/v1/objects?name=doomed")).items).toEqual([]);
});
