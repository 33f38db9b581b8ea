import fc from "fast-check";
import { expect, it } from "vitest";
import { scaledRuns } from "../testing/objects.ts";
import { matchLines } from "./match-lines.ts";

it.each([
  ["short texts", 3, { maxLength: 12 }, 3000],
  ["texts with too many edits for one search", 1500, { minLength: 1200, maxLength: 1500 }, 20],
])("matches only equal lines, in their order, in %s", (_, distinct, lengths, runs) => {
  const text = fc.array(fc.nat(distinct).map(String), lengths);
  const property = fc.property(text, text, (old, current) => {
    const sources = [...matchLines(old, current)];
    const kept = sources.filter((source) => source >= 0);
    expect(kept.map((source) => old[source])).toEqual(current.filter((_line, j) => sources[j]! >= 0));
    expect(kept).toEqual([...new Set(kept)].sort((a, b) => a - b));
    expect(kept.length > 0).toBe(current.some((line) => old.includes(line)));
  });
  fc.assert(property, { numRuns: scaledRuns(runs) });
});
