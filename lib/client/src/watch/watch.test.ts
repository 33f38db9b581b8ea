import { ManualClock } from "@spoor/collector/testing/manual-clock";
import { ModelCluster, modelResource } from "@spoor/collector/testing/model-cluster";
import { MINUTE } from "@spoor/core/general/clock";
import { ApiError } from "@spoor/kube/api-error";
import type { Connection } from "@spoor/kube/connection";
import { beforeEach, expect, it, onTestFinished } from "vitest";
import type { LiveChange } from "./live-change.ts";
import type { WatchOptions } from "./watch-options.ts";
import { watchRevisions } from "./watch.ts";

let clock: ManualClock;
let cluster: ModelCluster;

beforeEach(() => {
  clock = new ManualClock();
  cluster = new ModelCluster(clock, [modelResource("ConfigMap"), modelResource("Secret")]);
});

/** `news` lets a minute pass, and gives the changes and notices since it was last called. A `?` marks what is inferred. */
function watch(options: WatchOptions) {
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  const connection = { api: cluster, clock, namespace: "default" } as unknown as Connection;
  const changes: LiveChange[] = [];
  const lines: string[] = [];
  async function run() {
    for await (const { change } of watchRevisions(connection, {
      ...options,
      cluster: "prod",
      signal: stop.signal,
      onNotice: ({ type }) => lines.push(`(${type})`),
    })) {
      changes.push(change);
      lines.push(`${change.type}${change.inferred ? "?" : ""} ${change.namespace}/${change.name}`);
    }
  }
  run().catch((error) => lines.push(`failed: ${error.message} ${error.hint}`));
  return { changes, news: () => clock.advance(MINUTE).then(() => lines.splice(0)) };
}

const refuse = (forbidden: string) => (verb: string, type?: string) => {
  if (verb !== "discover" && type === forbidden) throw new ApiError(403);
};

it("gives what exists, and then the changes of the selected objects alone", async () => {
  for (const key of ["shop/web", "shop/db", "kube-system/web"]) cluster.put("configmaps", key);
  const { news, changes } = watch({ kind: "configmap", name: "w*", namespace: "!kube-*" });
  expect(await news()).toEqual(["baseline shop/web", "(ready)"]);
  for (const key of ["shop/web", "shop/db", "kube-system/web", "ops/www"])
    cluster.put("configmaps", key, { data: { n: "1" } });
  cluster.delete("configmaps", "shop/web");
  expect(await news()).toEqual(["update shop/web", "create ops/www", "delete shop/web"]);
  expect(changes[1]!.fields).toEqual([{ path: "data", after: { n: "1" } }]);
});

it("tells of an outage once for all its watches, and then gives what differs as inferred", async () => {
  for (const key of ["shop/edited", "shop/gone", "shop/reborn", "shop/same"]) cluster.put("configmaps", key);
  const { news } = watch({ kind: ["configmap", "secret"], changesOnly: true });
  expect(await news()).toEqual(["(ready)"]);
  cluster.intercept = () => Promise.reject(new ApiError(503));
  cluster.disconnect();
  expect(await news()).toEqual(["(away)"]);

  cluster.put("configmaps", "shop/edited", { data: {} });
  for (const key of ["shop/gone", "shop/reborn"]) cluster.delete("configmaps", key);
  cluster.put("configmaps", "shop/reborn");
  cluster.compact();
  cluster.intercept = () => {};
  const after = await news();
  expect(after.filter((line) => !line.startsWith("("))).toEqual([
    "update? shop/edited",
    "delete? shop/reborn",
    "create? shop/reborn",
    "delete? shop/gone",
  ]);
  expect(after.filter((line) => line.startsWith("("))).toEqual(["(back)"]);
});

it("hides a Secret's values on both sides, yet shows that they changed", async () => {
  const values = ["b2xkLXBhc3N3b3Jk", "bmV3LXBhc3N3b3Jk"];
  const [hidden, shown] = [watch({ kind: "secret" }), watch({ kind: "secret", showSecrets: true })];
  for (const password of values) {
    await hidden.news();
    cluster.put("secrets", "shop/db", { data: { password } });
  }
  await hidden.news();
  expect(hidden.changes[1]!.fields).toMatchObject([{ path: "data.password" }]);
  for (const value of values) expect(JSON.stringify(hidden.changes)).not.toContain(value);
  expect(shown.changes[1]!.fields).toMatchObject([{ before: values[0], after: values[1] }]);
});

it("goes on without a kind that is forbidden, and fails if nothing else is left", async () => {
  cluster.intercept = refuse("secrets");
  expect(await watch({ kind: ["secret", "configmap"] }).news()).toEqual(
    expect.arrayContaining(["(skipped)", "(ready)"]),
  );
  expect(await watch({ kind: "secret" }).news()).toEqual([
    expect.stringMatching(/^failed: .*list and watch on secrets/),
  ]);
});

it("waits for a kind only if asked, and takes its first objects for new ones", async () => {
  expect(await watch({ kind: "widget" }).news()).toEqual([
    expect.stringMatching(/^failed: .*--wait-for-kind/),
  ]);
  const { news } = watch({ kind: "widget", waitForKind: true, changesOnly: true });
  expect(await news()).toEqual(["(waiting)"]);
  cluster.installCrd(modelResource("Widget", "example.com"));
  cluster.put("widgets.example.com", "shop/first");
  expect(await news()).toEqual(["create? shop/first", "(ready)"]);
});
