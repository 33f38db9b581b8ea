/** What befalls a recorder in the field: restores, wrong clocks, damage, changed rules and a copied values file. */
import { readFile, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, it } from "vitest";
import { CRDS, createCrd } from "./custom-types.ts";
import { type Cluster, startCluster } from "./servers/kubernetes.ts";
import { startKafka } from "./servers/kafka.ts";
import { createUser, type Service, type User } from "./spoor.ts";

const DAY = 86_400_000;
let cluster: Cluster;
let user: User;
let up: Service;
let namespace: string;
let count = 0;

beforeAll(async () => {
  cluster = await startCluster({ auditLevel: "RequestResponse" });
});
beforeEach(async () => {
  user = createUser({ SPOOR_ARCHIVE: "archive" });
  namespace = `test-${++count}`;
  await createNamespace(cluster);
});
afterEach(() => user.cleanUp());
afterAll(() => cluster?.stop());

const createNamespace = (where: Cluster) =>
  where.request("POST", "/api/v1/namespaces", { body: { metadata: { name: namespace } } });
const configMaps = () => `/api/v1/namespaces/${namespace}/configmaps`;
const create = (name: string, data = {}, where = cluster) =>
  where.request("POST", configMaps(), { body: { metadata: { name }, data } });
const patch = (name: string, data: object, { as = "alice" as "alice" | "bob", where = cluster } = {}) =>
  where.request("PATCH", `${configMaps()}/${name}`, { body: { data }, as });

async function startUp({ resources = "cm", env = {} } = {}) {
  const place = ["--kubeconfig", cluster.kubeconfig, "--context", "prod=admin", "-n", namespace];
  up = await user.serve(["up", ...place, "--resources", resources, "--audit-file", cluster.auditLog], {
    env,
  });
}

const search = (query = "") => up.get(`/api/v1/changes?limit=1000&${query}`);
const changes = async (query = "") => (await search(query)).items.reverse();
/** Oldest first. A `?` marks what is inferred. */
const story = async (query = "") =>
  (await changes(query)).map(
    ({ type, inferred, name, fields }: any) =>
      `${type}${inferred ? "?" : ""} ${name}${fields.map(({ path, after }: any) => ` ${path}=${after}`).join("")}`,
  );
const readiness = async () => (await fetch(`${up.url}/readyz`)).status;

it("misses no write after etcd is restored, however soon that is", async () => {
  await create("kept", { n: "0" });
  await startUp();
  const restore = await cluster.backUp();
  await create("undone");
  for (let n = 1; n <= 40; n++) await patch("kept", { n: `undone-${n}` });
  await expect.poll(story).toHaveLength(41);

  await restore();
  await expect
    .poll(async () => (await story()).slice(41).sort())
    .toEqual(["delete? undone", "update? kept data.n=0"]);
  const writes = Array.from({ length: 25 }, (_, n) => `update kept data.n=${n + 1}`);
  for (let n = 1; n <= 25; n++) await patch("kept", { n: String(n) });
  await expect.poll(async () => (await story()).slice(43)).toEqual(writes);
  expect((await search()).gaps).toMatchObject([{ reason: "rebuilt", to: expect.any(String) }]);
});

it("dates changes by the cluster's clock when its own is a month ahead, and then steps back", async () => {
  const shift = join(user.home, "shift");
  await writeFile(shift, String(30 * DAY));
  await writeFile(
    join(user.home, "clock.cjs"),
    `const { now } = Date; Date.now = () => now() + Number(require("fs").readFileSync(${JSON.stringify(shift)}, "utf8"));`,
  );
  await create("a");
  await startUp({ env: { NODE_OPTIONS: `--require ${join(user.home, "clock.cjs")}` } });
  await patch("a", { n: "ahead" });
  await expect.poll(story).toHaveLength(1);
  expect(up.output()).toMatch(/this machine's clock is .* ahead of/);
  await up.stop();
  const [coverage] = (await user.json(["coverage"])).flatMap((line) => line.clusters ?? line);
  expect(Math.abs(Date.parse(coverage.evidence[0].lastAt) - Date.now())).toBeLessThan(600_000);
  await startUp({ env: { NODE_OPTIONS: `--require ${join(user.home, "clock.cjs")}` } });

  await writeFile(shift, String(-3_600_000));
  await patch("a", { n: "behind" });
  await expect.poll(story).toHaveLength(2);
  await up.stop();
  await startUp();
  await patch("a", { n: "right" });
  await expect
    .poll(async () => (await changes()).map(({ actor }: any) => actor.user))
    .toEqual(["alice", "alice", "alice"]);
  for (const { time } of await changes())
    expect(Math.abs(Date.parse(time) - Date.now())).toBeLessThan(600_000);
});

it("holds the records while a file is damaged, and loses none of them", async () => {
  await create("a", { n: "0" });
  await startUp();
  await patch("a", { n: "1" });
  await expect.poll(story).toHaveLength(1);
  await up.stop();
  const { fresh } = JSON.parse(await readFile(join(user.home, "archive/heads/prod.json"), "utf8"));
  const file = join(user.home, "archive", fresh.at(-1).key);
  const sound = await readFile(file);
  await truncate(file, 100);

  const port = Number(new URL(up.url).port);
  const place = ["--kubeconfig", cluster.kubeconfig, "--context", "prod=admin", "-n", namespace];
  const damaged = user.start(["up", ...place, "--resources", "cm", "--listen", `127.0.0.1:${port}`]);
  await damaged.waitUntil(() => damaged.output().includes("the archive is damaged"));
  await patch("a", { n: "2" });
  await patch("a", { n: "3" });
  expect(await readiness()).toBe(503);
  expect(await (await fetch(`${up.url}/metrics`)).text()).toContain(
    'spoor_archive_damaged{cluster="prod"} 1',
  );
  const refused = await user.run(["repair"]);
  expect(refused).toMatchObject({ status: 1, stdout: expect.stringContaining("it cannot be made again") });

  await writeFile(file, sound);
  expect(await user.run(["repair"])).toMatchObject({ status: 0 });
  await patch("a", { n: "4" });
  await expect.poll(readiness).toBe(200);
  await expect.poll(story).toEqual([1, 2, 3, 4].map((n) => `update a data.n=${n}`));
  expect((await search()).gaps.filter(({ reason }: any) => reason !== "late")).toEqual([]);
});

it("names nobody for what a change of rules or of version brings to light", async () => {
  const rules = (text: string) => writeFile(join(user.home, "spoor.yaml"), text);
  const widgets = (version: string) => `/apis/example.io/${version}/namespaces/${namespace}/widgets`;
  await createCrd(cluster, "Widget");
  const widget = { apiVersion: "example.io/v1", kind: "Widget", metadata: { name: "w" }, spec: { n: 0 } };
  await expect.poll(() => cluster.request("POST", widgets("v1"), { body: widget })).toBeTruthy();
  await create("a", { beat: "0", password: "hunter2-hunter2", n: "0" });
  await rules("ignore: [{ kind: ConfigMap, paths: [data.beat] }]");
  await startUp({ resources: "cm,widgets" });
  await patch("a", { beat: "bob's" }, { as: "bob" });
  await create("marker");
  await expect.poll(story).toEqual(["create marker"]);
  await up.stop();

  await rules("redact: [{ kind: ConfigMap, paths: [data.password] }]");
  const { spec } = await cluster.request("GET", `${CRDS}/widgets.example.io`);
  const versions = [...spec.versions, { ...spec.versions[0], name: "v2", storage: false }];
  await cluster.request("PATCH", `${CRDS}/widgets.example.io`, { body: { spec: { versions } } });
  await expect.poll(() => cluster.request("GET", `${widgets("v2")}/w`)).toBeTruthy();
  await startUp({ resources: "cm,widgets" });
  await patch("a", { n: "1" });
  await cluster.request("PATCH", `${widgets("v2")}/w`, { body: { spec: { n: 1 } }, as: "alice" });
  await expect
    .poll(async () => (await story("actor=alice")).sort())
    .toEqual(["update a data.n=1", "update w spec.n=1"]);
  expect((await story()).join()).not.toMatch(/password|apiVersion/);
});

it("keeps two clusters apart that send under one name", async () => {
  const [other, kafka] = await Promise.all([startCluster(), startKafka()]);
  try {
    const collect = (where: Cluster, name = "prod") =>
      user.serve([
        ...`collector --resources cm --context admin --cluster ${name} -n ${namespace}`.split(" "),
        `--brokers=${kafka.broker}`,
        `--kubeconfig=${where.kubeconfig}`,
      ]);
    await createNamespace(other);
    await Promise.all([create("first", { n: "0" }), create("second", { n: "0" }, other)]);
    await collect(cluster);
    const processor = await user.serve(["processor", "--brokers", kafka.broker, "--flush-interval", "200ms"]);
    up = await user.serve(["api"]);
    await expect.poll(() => story("type=baseline")).toEqual(["baseline first"]);

    const intruder = await collect(other);
    await patch("second", { n: "1" }, { where: other });
    await expect.poll(() => story("name=second&type=update")).toHaveLength(1);
    await patch("first", { n: "1" });
    await expect.poll(story).toEqual(["update first data.n=1"]);
    expect(processor.output()).toContain("two clusters share this name");
    expect((await user.json(["get", "cm"])).map(({ metadata }) => metadata.name)).toEqual(["first"]);

    await patch("second", { n: "2" }, { where: other });
    await expect.poll(() => processor.output().match(/"dead letter"/g)?.length).toBeGreaterThan(1);
    await intruder.stop();
    expect(await user.run(["repair"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("--as NAME"),
    });
    await expect
      .poll(async () => {
        await user.run(["repair", "--cluster", "prod", "--as", "staging"]);
        return story("cluster=staging&type=update");
      })
      .toEqual(["update second data.n=1", "update second data.n=2"]);
    expect(await story("cluster=prod")).toEqual(["update first data.n=1"]);
  } finally {
    await user.cleanUp();
    await Promise.all([other.stop(), kafka.stop()]);
  }
});
