import { rangeOfNamespace } from "@spoor/core/changes/key-range";
import { isoTime } from "@spoor/core/general/clock";
import { resourceOf } from "@spoor/core/objects/kinds";
import type { KubeObject } from "@spoor/core/objects/object";
import { typeOf } from "@spoor/core/objects/resource";
import { Snapshot, stubOf } from "@spoor/core/objects/snapshot";
import { driftVerdict } from "@spoor/core/render/drift-verdict";
import {
  configMap as cm,
  createTestArchive,
  type TestArchive,
  writtenBy,
} from "@spoor/processor/testing/test-archive";
import { beforeEach, describe, expect, it } from "vitest";
import { type DriftQuery, findDrift } from "./drift.ts";

let t: TestArchive;
beforeEach(() => {
  t = createTestArchive();
});

const objectOf = (apiVersion: string, kind: string, fields: object): KubeObject => ({
  apiVersion,
  kind,
  metadata: cm("a", 1).metadata,
  ...fields,
});

/** Each cluster lists one kind, and finds these objects. */
async function list(clusters: Record<string, KubeObject[]>) {
  const type = typeOf(resourceOf(Object.values(clusters).flat()[0]!));
  for (const [cluster, objects] of Object.entries(clusters))
    await t.send([t.page(1, objects, { type })], cluster);
}

async function drift(query: DriftQuery = {}) {
  const page = await t.ask((fleet) => findDrift(fleet, query));
  const paths = page.items.flatMap(({ differences }) => differences.map(({ path }) => path));
  return { ...page, paths, verdict: driftVerdict([page]).title };
}

describe("what differs", () => {
  it.each([
    ["10.0.0.2", []],
    ["None", ["spec.clusterIP"]],
  ])("is a Service's cluster IP only if one has none: %s", async (clusterIP, paths) => {
    const service = (spec: object) => [objectOf("v1", "Service", { spec })];
    await list({ eu: service({ clusterIP: "10.0.0.1" }), us: service({ clusterIP }) });
    expect((await drift()).paths).toEqual(paths);
  });

  it("is the enclosing path if there is too much, but never for values that one side hides", async () => {
    const thing = (value: string) =>
      objectOf("v1", "ConfigMap", {
        data: Object.fromEntries(Array.from({ length: 10_000 }, (_, i) => [`k${i}`, value])),
      });
    await list({
      eu: [thing("1")],
      us: [thing("2")],
      hidden: [thing(`redacted:${"0".repeat(8)}:${"0".repeat(24)}`)],
    });
    expect((await drift({ cluster: ["eu", "us"] })).paths).toEqual(["data"]);
    expect(await drift({ cluster: ["eu", "hidden"] })).toMatchObject({ paths: [], uncompared: 1 });
  });

  const service = (rv: number, spec: any, name = "web"): KubeObject => ({
    ...cm(name, rv, {}, { uid: `uid-${spec.clusterIP}` }),
    kind: "Service",
    spec,
    status: { rv },
  });

  it("leaves out what always differs, and names the change behind the rest", async () => {
    const type = "services";
    await t.send(
      [
        t.page(
          5,
          [
            service(1, { clusterIP: "10.0.0.1", port: 80 }, "same"),
            service(2, { clusterIP: "10.0.0.2", port: 80 }),
          ],
          { type },
        ),
      ],
      "eu",
    );
    await t.send(
      [
        t.page(
          5,
          [
            service(3, { clusterIP: "10.9.0.1", port: 80 }, "same"),
            service(4, { clusterIP: "10.9.0.2", port: 80 }),
          ],
          { type },
        ),
      ],
      "us",
    );
    await t.send([t.event(5, writtenBy("kubectl", service(6, { clusterIP: "10.9.0.2", port: 81 })))], "us");
    expect((await t.ask((fleet) => findDrift(fleet, { kind: "svc" }))).items).toMatchObject([
      {
        name: "web",
        missing: [],
        differences: [
          {
            path: "spec.port",
            values: [
              { cluster: "eu", value: 80, change: undefined },
              { cluster: "us", value: 81, change: { id: "us:3", actor: { manager: "kubectl" } } },
            ],
          },
        ],
      },
    ]);
  });

  it("shows who deleted what one cluster lacks", async () => {
    for (const cluster of ["eu", "us"]) await t.send([t.probe(1), t.page(1, [cm("a", 1)])], cluster);
    await t.send([t.event(1, cm("a", 2), { deleted: true })], "us");
    expect((await t.ask((fleet) => findDrift(fleet, {}))).items).toMatchObject([
      { present: [{ cluster: "eu" }], missing: [{ cluster: "us", change: { id: "us:2" } }] },
    ]);
    await expect(t.ask((fleet) => findDrift(fleet, { cluster: "eu" }))).rejects.toThrow(
      "at least two clusters",
    );
  });
});

describe("no drift", () => {
  it("is claimed when all that matches was compared", async () => {
    await list({ eu: [cm("a", 1), cm("b", 1)], us: [cm("a", 1), cm("b", 1)] });
    expect(await drift()).toMatchObject({ verdict: "No drift", compared: 2, uncompared: 0, warnings: [] });
  });

  it("is not claimed when nothing matches", async () => {
    await list({ eu: [cm("settings", 1)], us: [cm("settings", 1)] });
    expect(await drift({ name: "setings" })).toMatchObject({
      verdict: "Nothing was compared",
      hint: expect.stringContaining("Did you mean"),
    });
  });

  it("is not claimed when a controller owns all that matches", async () => {
    const owned = (k: string) => cm("a", 1, { k }, { ownerReferences: [{ controller: true }] });
    await list({ eu: [owned("v")], us: [owned("w")] });
    expect(await drift()).toMatchObject({
      verdict: "Nothing was compared",
      hint: expect.stringContaining("A controller owns"),
    });
  });

  it("is neither claimed nor denied for an object that was too large to record", async () => {
    const stub = (uid: string) =>
      stubOf(new Snapshot({ object: cm("a", 1, {}, { uid }) }), "too large").object;
    await list({ eu: [stub("1")], us: [stub("2")] });
    expect(await drift()).toMatchObject({
      items: [],
      verdict: "Nothing was compared",
      warnings: [expect.stringMatching(/^eu: .*too large/), expect.stringMatching(/^us: .*too large/)],
    });
  });

  it("counts each object once over all pages", async () => {
    const objects = (k: string) => ["a", "b", "c", "d"].map((name) => cm(name, 1, name < "c" ? { k } : {}));
    await list({ eu: objects("v"), us: objects("w") });
    const first = await drift({ limit: 1 });
    expect([first.compared, (await drift({ cursor: first.next! })).compared]).toEqual([1, 3]);
  });
});

describe("redacted values", () => {
  const fingerprint = (key: string, value: string) => `redacted:${key.repeat(8)}:${value.repeat(24)}`;
  const holding = (password: string, more = {}) => [cm("a", 1, { password, ...more })];

  it.each([
    ["under different keys", fingerprint("b", "2")],
    ["that another cluster keeps in clear", "hunter2"],
  ])("%s are said not to be compared", async (_, other) => {
    await list({ eu: holding(fingerprint("a", "1")), us: holding(other) });
    expect(await drift()).toMatchObject({
      items: [],
      verdict: "No difference in what could be compared",
      warnings: [expect.stringMatching(/redacted values were not compared.*ConfigMap shop\/a/)],
    });
  });

  it("are named beside what does differ", async () => {
    await list({ eu: holding(fingerprint("a", "1")), us: holding(fingerprint("b", "2"), { extra: "v" }) });
    expect(await drift()).toMatchObject({
      paths: ["data.extra"],
      items: [{ uncomparedPaths: ["data.password"] }],
    });
  });

  it("are compared under a shared key", async () => {
    const [one, two] = [fingerprint("a", "1"), fingerprint("a", "2")];
    await list({ ap: holding(one), eu: holding(one), us: holding(two) });
    expect(await drift()).toMatchObject({ paths: ["data.password"], warnings: [] });
    expect((await drift({ cluster: ["ap", "eu"] })).verdict).toBe("No drift");
  });
});

describe("an object that a cluster does not show", () => {
  const unrecorded = {
    items: [],
    verdict: "Nothing was compared",
    warnings: expect.arrayContaining([expect.stringMatching(/^us: not compared.*ConfigMap shop\/a/)]),
  };

  it("is missing if its kind was listed there, even with no result", async () => {
    await list({ eu: [cm("a", 1)], us: [] });
    expect(await drift()).toMatchObject({ items: [{ missing: [{ cluster: "us" }] }], warnings: [] });
  });

  it.each([
    ["its kind", { type: "services" }],
    ["its namespace", { range: rangeOfNamespace("other") }],
  ])("is not missing if %s was never listed there", async (_, scope) => {
    await list({ eu: [cm("a", 1)] });
    await t.send([t.page(1, [], scope)], "us");
    expect(await drift()).toMatchObject(unrecorded);
  });

  it("is not missing at a time before the first list", async () => {
    await list({ eu: [cm("a", 1)] });
    const at = isoTime(t.clock.now());
    await list({ us: [cm("a", 1)] });
    expect(await drift({ at })).toMatchObject(unrecorded);
  });

  it("is marked as unrecorded beside the clusters that differ", async () => {
    await list({ ap: [cm("a", 1, { k: "v" })], eu: [cm("a", 1, { k: "w" })] });
    await t.send([t.page(1, [], { type: "services" })], "us");
    expect((await drift()).items).toMatchObject([{ missing: [], unrecorded: ["us"] }]);
  });

  it("is missing from imported files only if they hold its kind in its namespace, and with a warning", async () => {
    await list({ eu: [cm("a", 1)] });
    await t.send([t.imported("dump", cm("b", 1, {}, { namespace: "other" }))], "us");
    expect(await drift({ name: "a" })).toMatchObject(unrecorded);
    await t.send([t.imported("dump", cm("b", 1))], "us");
    expect(await drift({ name: "a" })).toMatchObject({
      items: [{ missing: [{ cluster: "us" }] }],
      warnings: [expect.stringContaining("perhaps only left out of the imported files")],
    });
  });
});

describe("order", () => {
  const metric = (name: string, averageUtilization = 70) => ({
    type: "Resource",
    resource: { name, target: { averageUtilization } },
  });
  const scaler = (...metrics: object[]) =>
    objectOf("autoscaling/v2", "HorizontalPodAutoscaler", { spec: { metrics } });
  const rbac = (kind: string, fields: object) => objectOf("rbac.authorization.k8s.io/v1", kind, fields);
  const [cpu, memory] = [metric("cpu"), metric("memory")];

  it.each<[string, (list: any[]) => KubeObject, unknown[]]>([
    ["an autoscaler's metrics", (metrics) => scaler(...metrics), [cpu, memory]],
    ["its metrics of different types", (metrics) => scaler(...metrics), [cpu, { type: "Pods" }]],
    ["a role's rules", (rules) => rbac("ClusterRole", { rules }), [{ verbs: ["get"] }, { verbs: ["list"] }]],
    ["a quota's scopes", (scopes) => objectOf("v1", "ResourceQuota", { spec: { scopes } }), ["a", "b"]],
    ["a rule's verbs", (verbs) => rbac("Role", { rules: [{ verbs }] }), ["get", "list"]],
    ["a binding's subjects", (subjects) => rbac("RoleBinding", { subjects }), [{ name: "a" }, { name: "b" }]],
    [
      "a selector's values",
      (values) =>
        objectOf("apps/v1", "Deployment", {
          spec: { selector: { matchExpressions: [{ key: "k", values }] } },
        }),
      ["a", "b"],
    ],
  ])("does not count in %s", async (_, make, elements) => {
    await list({ eu: [make(elements)], us: [make(elements.toReversed())] });
    expect(await drift()).toMatchObject({ items: [], verdict: "No drift" });
  });

  it("counts in the rules of a route", async () => {
    const route = (...paths: string[]) =>
      objectOf("networking.k8s.io/v1", "Ingress", { spec: { rules: paths.map((path) => ({ path })) } });
    await list({ eu: [route("/", "/api")], us: [route("/api", "/")] });
    expect((await drift()).items).toHaveLength(1);
  });

  it("leaves a single difference its own path", async () => {
    await list({ eu: [scaler(memory, cpu)], us: [scaler(memory, metric("cpu", 90))] });
    expect((await drift()).items[0]!.differences).toMatchObject([
      { path: "spec.metrics[1].resource.target.averageUtilization", values: [{ value: 70 }, { value: 90 }] },
    ]);
  });

  it("does not hide a real difference, which shows in the sorted list", async () => {
    await list({ eu: [scaler(cpu, memory)], us: [scaler(memory, metric("cpu", 90))] });
    expect((await drift()).items[0]!.differences).toMatchObject([
      { path: "spec.metrics", values: [{ value: [cpu, memory] }, { value: [metric("cpu", 90), memory] }] },
    ]);
  });
});
