import { ALL_KEYS, inRange, rangeOfNamespace } from "@spoor/core/changes/key-range";
import fc from "fast-check";
import { expect, it } from "vitest";
import { highestSeen, spanAt, unrecordedSpans, updateSpans } from "./spans.ts";

const KEYS = ["", "a/", "a/x", "a/y", "a0", "b/", "b/x", "c/x"];
const range = fc
  .tuple(fc.nat(KEYS.length - 1), fc.nat(KEYS.length))
  .filter(([from, to]) => from < to)
  .map(([from, to]) => ({ from: KEYS[from]!, to: KEYS[to] ?? null }));

it("tiles all keys with as few spans as it can, and gives each key the version that it last got", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(range, fc.integer({ min: 8, max: 11 }).map(String))), (updates) => {
      let spans = unrecordedSpans();
      const model = new Map(KEYS.map((key) => [key, "0"]));
      for (const [keys, seen] of updates) {
        spans = updateSpans(spans, keys, (span) => ({ ...span, seen }));
        for (const key of KEYS) if (inRange(key, keys)) model.set(key, seen);
      }
      expect([...spans.map(({ from }) => from), null]).toEqual(["", ...spans.map(({ to }) => to)]);
      expect(spans.filter((span, i) => span.seen === spans[i - 1]?.seen)).toEqual([]);
      expect(KEYS.map((key) => spanAt(spans, key).seen)).toEqual([...model.values()]);
      expect(highestSeen(spans)).toBe(String(Math.max(...[...model.values()].map(Number))));
    }),
  );
});

it("joins the pages of one list under the earlier time, which can only widen a later gap", () => {
  const listed = (time) => (span) => ({
    ...span,
    seen: "5",
    complete: "5",
    completeAt: time,
    listedAt: time,
  });
  const half = updateSpans(unrecordedSpans(), { from: "", to: "b/" }, listed(200));
  expect(updateSpans(half, { from: "b/", to: null }, listed(100))).toEqual([
    { ...ALL_KEYS, seen: "5", complete: "5", completeAt: 100, listedAt: 100 },
  ]);
});

it.each([
  { complete: "4" },
  { lens: "other" },
  { isBehindRules: true },
  { listedAt: undefined },
  { hole: { reason: "rebuilt", sequence: 3, through: "6" } },
  { hole: { reason: "records lost", sequence: 4, through: "6" } },
  { hole: { reason: "records lost", sequence: 3, through: "7" } },
])("never joins a span to a neighbour that differs only in %o", (difference) => {
  const hole = { reason: "records lost", sequence: 3, through: "6" };
  const whole = { ...ALL_KEYS, seen: "8", complete: "5", lens: "one", listedAt: 100, hole };
  expect(updateSpans([whole], { from: "b/", to: null }, (span) => ({ ...span, ...difference }))).toEqual([
    { ...whole, to: "b/" },
    { ...whole, from: "b/", ...difference },
  ]);
});

it("keeps a range with an open gap apart from its neighbours", () => {
  const hole = { reason: "records lost", sequence: 3 };
  const spans = updateSpans(unrecordedSpans(), rangeOfNamespace("shop"), (span) => ({ ...span, hole }));
  expect(["shop-2/a", "shop/a", "shop0/a"].map((key) => spanAt(spans, key).hole)).toEqual([
    undefined,
    hole,
    undefined,
  ]);
});
