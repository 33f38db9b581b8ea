import { objectOf } from "@spoor/core/testing/objects";
import { expect, it } from "vitest";
import { createFinder } from "./findings.ts";
import type { LiveChange } from "./live-change.ts";

const CHANGE: LiveChange = {
  time: "2026-01-01T00:00:00Z",
  cluster: "prod",
  type: "update",
  inferred: false,
  apiVersion: "v1",
  kind: "Thing",
  namespace: "shop",
  name: "web",
  uid: "1",
  resourceVersion: "1",
  actor: { grade: "unknown", kind: "unknown" },
  fields: [],
  object: objectOf(),
};

/** Each word is `manager=value`, and either may be empty. It gives each notice with the number of its write. */
function noticesOf(
  story: string,
  path = "spec.n",
  more: (index: number) => Partial<LiveChange> = () => ({}),
): string[] {
  const find = createFinder();
  const writes = story.split(" ").map((word) => word.split("=").map((part) => part || undefined));
  return writes.flatMap(([manager, after], i) => {
    const fields = [{ path, before: i === 0 ? "0" : writes[i - 1]![1], after }];
    const notices = find({ ...CHANGE, actor: { ...CHANGE.actor, manager }, fields, ...more(i) });
    return notices.map(({ message }) => `${i + 1}: ${message}`);
  });
}

it.each([
  ["a=1 b=0 a=1 b=0 a=1 b=0 a=1 b=0", "4: b and a"],
  ["a=1 b=2 a=3 b=4 a=5 b=6 a=7", "5: a and b"],
])("tells of the fight %s once", (story, start) => {
  expect(noticesOf(story)).toEqual([
    `${start} are fighting over Thing shop/web: they flip spec.n back and forth`,
  ]);
});

it("finds no fight in pausing and resuming, in status, or across two objects of one name", () => {
  expect(noticesOf("= kubectl-rollout=1 = kubectl-rollout=1 = kubectl-rollout=1 =")).toEqual([]);
  expect(noticesOf("a=1 b=0 a=1 b=0", "status.n")).toEqual([]);
  expect(noticesOf("a=1 b=0 a=1 b=0", "spec.n", (i) => ({ uid: i < 2 ? "old" : "new" }))).toEqual([]);
});

it("tells what holds a deletion, and again only when that changes", () => {
  const held = (...finalizers: string[]) => objectOf({}, { finalizers, deletionTimestamp: CHANGE.time });
  const revisions = [
    objectOf({}, { finalizers: ["a", "b"] }),
    held("a", "b"),
    held("a", "b"),
    held("b"),
    held(),
  ];
  expect(
    noticesOf("= = = =", "status.n", (i) => ({ before: revisions[i], object: revisions[i + 1] })),
  ).toEqual([
    "1: the deletion of Thing shop/web is held by finalizers: a, b",
    "3: the deletion of Thing shop/web is held by finalizers: b",
  ]);
});
