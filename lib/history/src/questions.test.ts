import { HOUR, isoTime } from "@spoor/core/general/clock";
import {
  configMap as cm,
  createTestArchive,
  START,
  type TestArchive,
  writtenBy,
} from "@spoor/processor/testing/test-archive";
import { beforeEach, describe, expect, it } from "vitest";
import { blameObject } from "./blame/blame.ts";
import { describeCoverage } from "./coverage.ts";
import { explain } from "./explain/explain.ts";
import { diffBetween } from "./net-diff.ts";
import { getObjects } from "./objects.ts";

let t: TestArchive;
beforeEach(() => {
  t = createTestArchive();
});

/** The first is the baseline of the ConfigMap `a`. Each of the others is a tool's write, or a pause. */
async function history(
  first: any,
  writes: ([manager: string, data: any, metadata?: any] | number)[],
  cluster = "prod",
) {
  await t.send([t.probe(1), t.page(1, [writtenBy("helm", cm("a", 1, first))])], cluster);
  let rv = 1;
  for (const write of writes) {
    if (typeof write === "number") t.advance(write);
    else await t.send([t.event(rv, writtenBy(write[0], cm("a", ++rv, write[1], write[2])))], cluster);
  }
}

describe("explain", () => {
  const findings = async () => (await t.ask((fleet) => explain(fleet, {}))).items;
  const sets = (...pairs: string[]) =>
    pairs.map((pair): [string, any] => [pair.split("=")[0]!, { n: pair.split("=")[1] }]);

  it("finds a fight, also when one side writes a new value each time", async () => {
    await history({ n: "2" }, sets("hpa=5", "argo=2", "hpa=6", "argo=2", "hpa=4", "argo=2"));
    expect(await findings()).toMatchObject([
      {
        finding: "fight",
        paths: ["data.n"],
        summary: "hpa (tool) and argo (tool) fought over data.n: 6 changes in 5s.",
      },
    ]);
  });

  it("finds an undone edit, with how fast", async () => {
    await history({ n: "2" }, [...sets("kubectl-edit=9"), 41_000, ...sets("argo=2")]);
    expect(await findings()).toMatchObject([
      {
        finding: "undone",
        summary: "argo (tool) undid an edit by kubectl-edit (tool) after 42s (data.n: 2 → 9).",
        changes: [{ id: "prod:2" }, { id: "prod:3" }],
      },
    ]);
  });

  it("follows a label that came as the first one, and so with its mapping", async () => {
    await history({}, [
      ["dns", {}, { labels: { zone: "a" } }],
      ["dns", {}, { labels: { zone: "a", team: "x" } }],
      ["argo", {}, { labels: { zone: "b", team: "x" } }],
      ["dns", {}, { labels: { zone: "a", team: "x" } }],
      ["argo", {}, { labels: { zone: "c", team: "x" } }],
      ["dns", {}, { labels: { zone: "a", team: "x" } }],
    ]);
    expect(await findings()).toMatchObject([
      { paths: ["metadata.labels.zone"], summary: expect.stringContaining("5 changes") },
    ]);
  });

  it("takes slow reversals for separate undone edits", async () => {
    await history({ n: "2" }, [...sets("kubectl=9", "argo=2"), 3 * HOUR, ...sets("kubectl=9", "argo=2")]);
    expect((await findings()).map(({ finding }) => finding)).toEqual(["undone", "undone"]);
  });

  it.each([
    ["an autoscaler", sets("hpa=5", "hpa=2", "hpa=5", "hpa=2")],
    ["two writers that move a value on", sets("ci=3", "kubectl=4", "ci=5", "kubectl=6")],
  ])("finds nothing in %s", async (_, writes) => {
    await history({ n: "2" }, writes);
    expect(await findings()).toEqual([]);
  });

  it("names the finalizers that remain, and who added each", async () => {
    const deletionTimestamp = isoTime(START);
    await history({}, [
      ["backup", {}, { finalizers: ["backup"] }],
      ["dns", {}, { finalizers: ["backup", "dns"] }],
      ["dns", {}, { finalizers: ["backup", "dns"], deletionTimestamp }],
      ["backup", {}, { finalizers: ["dns"], deletionTimestamp }],
      HOUR,
    ]);
    await t.send([t.report([])]);
    expect(await findings()).toMatchObject([
      {
        finding: "stuck",
        finalizers: [{ name: "dns", addedBy: { id: "prod:3" } }],
        changes: [{ id: "prod:3" }, { id: "prod:4" }],
      },
    ]);
  });

  it.each([
    ["has only just begun", 0],
    ["may have finished while nobody was recording", HOUR],
  ])("does not call a deletion stuck that %s, but tells whoever asks about it", async (_, pauseMs) => {
    await history({}, [["dns", {}, { finalizers: ["dns"], deletionTimestamp: isoTime(START) }], pauseMs]);
    const all = await t.ask((fleet) => explain(fleet, {}));
    expect([all.items, all.deleting]).toEqual([[], undefined]);
    expect(await t.ask((fleet) => explain(fleet, { kind: "cm", name: "a" }))).toMatchObject({
      items: [],
      deleting: [{ name: "a", summary: expect.stringContaining("has waited 3s for dns") }],
    });
  });
});

describe("blame", () => {
  const blame = async () =>
    (await t.ask((fleet) => blameObject(fleet, { kind: "cm", name: "a" }))).lines.map(
      ({ text, change, owner }) => `${change ?? owner?.manager} ${text.trim()}`,
    );

  it("blames each line of a file and each argument on its own", async () => {
    await history({ args: ["-v"], file: "a=1\nb=1\n" }, [
      ["one", { args: ["-v"], file: "a=1\nb=2\n" }],
      ["two", { args: ["-q", "-v"], file: "c=1\na=1\nb=2\n" }],
    ]);
    expect(await blame()).toEqual(
      expect.arrayContaining(["prod:3 - -q", "helm - -v", "prod:3 c=1", "helm a=1", "prod:2 b=2"]),
    );
  });

  it("asks which one when several objects match, and shows a deleted one as it last was", async () => {
    await history({}, [["one", { k: "v" }]]);
    await t.send([t.event(2, cm("a", 3, { k: "v" }), { deleted: true })]);
    expect(await blame()).toContain("prod:2 k: v");
    for (const cluster of ["eu", "us"]) await history({}, [], cluster);
    await expect(blame()).rejects.toThrow("2 objects match: ConfigMap shop/a in eu, ConfigMap shop/a in us");
  });
});

it("does not call an object created that was only first seen", async () => {
  await history({ k: "v" }, [["one", { k: "w" }]]);
  const { items, warnings } = await t.ask((fleet) => diffBetween(fleet, { since: "1d" }));
  expect(items).toMatchObject([{ type: "update", fields: [{ before: "v", after: "w" }] }]);
  expect(warnings).toEqual([expect.stringContaining("the record begins at")]);
});

it("takes a change's id for a moment", async () => {
  await t.send([t.page(1, []), ...[1, 2, 3].map((n) => t.event(n, cm("a", n + 1, { n }), { time: START }))]);
  expect((await t.ask((fleet) => getObjects(fleet, { at: "prod:2" }))).items).toMatchObject([
    { object: { data: { n: 2 } } },
  ]);
});

it("warns where the record stops short, and tells what is watched from what is not", async () => {
  await t.send([t.probe(1), t.page(1, []), t.page(1, [], { type: "pods" })]);
  await t.send([
    t.report([
      { type: "configmaps", state: "watching" },
      { type: "secrets", state: "forbidden", message: "no" },
    ]),
  ]);
  t.advance(HOUR);
  const { clusters, warnings } = await t.ask((fleet) => describeCoverage(fleet, {}));
  expect(clusters).toMatchObject([
    {
      state: "silent",
      scopes: [
        { type: "configmaps", state: "watched" },
        { type: "pods", state: "stopped" },
        { type: "secrets", state: "forbidden" },
      ],
    },
  ]);
  expect(warnings).toEqual([
    expect.stringContaining("a gap in secrets"),
    expect.stringContaining("the record stops at"),
  ]);
  expect((await t.search({ kind: "cm", until: isoTime(START + 3000) })).warnings).toEqual([]);
});

it("answers for the other clusters when one head is damaged, and says so", async () => {
  await history({}, [["one", { k: "v" }]]);
  await t.store.create("heads/broken.json", Buffer.from("{"));
  expect(await t.search()).toMatchObject({
    items: [{ id: "prod:2" }],
    warnings: [expect.stringContaining("heads/broken.json is damaged")],
  });
  await expect(t.search({ cluster: "broken" })).rejects.toMatchObject({ kind: "damaged" });
});
