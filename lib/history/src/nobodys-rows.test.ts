/** Rows that are no edit of this cluster's users: a second cluster's, and those that Spoor's own settings cause. */
import { isoTime, MINUTE } from "@spoor/core/general/clock";
import {
  configMap as cm,
  createTestArchive,
  START,
  type TestArchive,
  writtenBy,
} from "@spoor/processor/testing/test-archive";
import { beforeEach, describe, expect, it } from "vitest";
import { blameObject } from "./blame/blame.ts";
import { explain } from "./explain/explain.ts";
import { changesAfter } from "./follow.ts";
import { diffBetween } from "./net-diff.ts";
import { getObjects } from "./objects.ts";
import { planRevert } from "./revert/plan.ts";
import { countChanges } from "./stats.ts";

let t: TestArchive;
beforeEach(() => {
  t = createTestArchive();
});

const blame = async () => {
  const { lines, changes } = await t.ask((fleet) => blameObject(fleet, { kind: "cm", name: "a" }));
  return lines.map(({ text, change, untraced }) => {
    const actor = change ? changes[change]!.actor : undefined;
    return `${actor?.manager ?? actor?.reframed ?? (untraced && "?")} ${text.trim()}`;
  });
};

describe.each([false, true])("a second cluster's changes, once retracted (sealed before: %s)", (isSealed) => {
  let during: string;

  beforeEach(async () => {
    const [first, second] = [{ clusterUid: "first" }, { clusterUid: "second" }];
    await t.send([
      t.probe(1, first),
      t.page(1, [], first),
      t.event(1, writtenBy("helm", cm("a", 2, { k: "v" })), first),
    ]);
    const intruders = [cm("a", 7, { k: "other" }, { uid: "other" }), cm("b", 8)];
    await t.send([t.probe(8, second), t.page(8, intruders, second)]);
    during = isoTime(t.clock.now());
    if (isSealed) await t.upkeep({ seal: "now" });
    t.restart();
    await t.send([t.event(2, writtenBy("edit", cm("a", 3, { k: "v", n: "1" })), first)]);
  });

  it("are in no list, count or stream", async () => {
    expect(await t.story()).toEqual(["create a@2", "baseline a@2", "update a@3"]);
    expect((await t.ask((fleet) => countChanges(fleet, {}))).total).toBe(2);
    const { items, hasMore } = await t.ask((fleet) => changesAfter(fleet, { position: "prod:0" }));
    expect([items.map(({ change }) => change.id), hasMore]).toEqual([["prod:1", "prod:6"], false]);
  });

  it("are in no state, and the clash is warned of", async () => {
    expect(await t.ask((fleet) => getObjects(fleet, { kind: "cm", at: during }))).toMatchObject({
      items: [{ object: { metadata: { uid: "uid-a" } } }],
      warnings: expect.arrayContaining([expect.stringMatching(/all types .*shared name/)]),
    });
    expect((await t.ask((fleet) => diffBetween(fleet, { since: during }))).items).toMatchObject([
      { type: "update", fields: [{ path: "data.n" }] },
    ]);
    expect(await blame()).toEqual(expect.arrayContaining(["helm k: v", 'edit "n": "1"']));
  });

  it("cannot be shown or reverted, and the answer says why", async () => {
    await expect(t.ask((fleet) => planRevert(fleet, "prod:2"))).rejects.toMatchObject({
      kind: "not-found",
      hint: expect.stringContaining("second cluster"),
    });
  });
});

it("names nobody for what a baseline in the middle of a life has brought", async () => {
  const held = { finalizers: ["dns"], deletionTimestamp: isoTime(START) };
  await t.send([
    t.page(1, [], { lens: "old" }),
    t.event(1, writtenBy("helm", cm("a", 2, { k: "v", same: "v" })), { lens: "old" }),
    t.page(2, [writtenBy("helm", cm("a", 2, { k: "w", same: "v" }, held))], { lens: "new" }),
  ]);
  t.advance(10 * MINUTE);
  await t.send([t.report([])]);
  expect(await t.story()).toEqual(["create a@2", "baseline a@2"]);
  expect(await blame()).toEqual(expect.arrayContaining(["? k: w", "helm same: v"]));
  const [stuck] = (await t.ask((fleet) => explain(fleet, {}))).items;
  expect(stuck!.summary).toMatch(/asked for by an unknown writer.*added by an unknown writer/);
});

it("names nobody for a change of API version, finds no dispute in it, and does not revert it", async () => {
  const converted = { ...cm("a", 4, { k: "v" }), apiVersion: "v2" };
  await t.send([
    t.page(1, [cm("a", 1, { k: "v" })]),
    t.event(1, writtenBy("helm", cm("a", 2, { k: "w" }))),
    t.event(2, writtenBy("argo", converted), { type: "configmaps" }),
  ]);
  expect(await blame()).toContain("version k: v");
  expect((await t.ask((fleet) => explain(fleet, {}))).items).toEqual([]);
  expect(await t.ask((fleet) => planRevert(fleet, "prod:3"))).toMatchObject({
    action: "none",
    refusal: expect.stringContaining("another API version"),
  });
});
