import { diffHunks } from "@spoor/core/render/hunks";
import fc from "fast-check";
import { expect, it } from "vitest";
import { lines } from "./blocks.ts";
import { compactDiff } from "./compact-diff.ts";

const LIMITS = { lines: 16, width: 140 };

function shown(before: string, after: string): string {
  const diff = compactDiff(diffHunks({ data: { file: before } }, { data: { file: after } }), LIMITS);
  return lines("rich_text_preformatted", diff, LIMITS).elements[0]!.text;
}

it("shows an edit on both sides, however long and however many the lines are", () => {
  const property = fc.property(fc.nat(400), fc.nat(400), fc.nat(40), (head, tail, more) => {
    const file = (mark: string) =>
      Array.from({ length: more + 1 }, () => "a".repeat(head) + mark + "b".repeat(tail)).join("\n");
    expect(shown(file("X"), file("Y"))).toMatch(/^- .*X[^]*^\+ .*Y/m);
  });
  fc.assert(property, { numRuns: 200 });
});

it("shows a space at the end of a line", () => {
  expect(shown("a\nb\n", "a \nb\n")).toBe('data.file:\n- "a"\n+ "a "');
});
