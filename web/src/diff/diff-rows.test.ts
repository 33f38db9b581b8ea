import { diffHunks } from "@spoor/core/render/hunks";
import { yamlLines } from "@spoor/core/render/yaml";
import fc from "fast-check";
import { expect, it } from "vitest";
import { diffRows } from "./diff-rows.ts";

const list = fc.array(fc.nat(5), { minLength: 1, maxLength: 60, size: "max" });
const edited = fc.tuple(
  list,
  fc.array(fc.tuple(fc.nat(60), fc.nat(2), fc.array(fc.nat(9), { maxLength: 2 })), { maxLength: 4 }),
);
const linesOf = (value) => yamlLines(value).map(({ text }) => text);

it("gives both sides back, numbered, when all is unfolded, and counts what is folded", () => {
  fc.assert(
    fc.property(edited, fc.boolean(), ([before, edits], isSplit) => {
      const after = edits.reduce(
        (items, [at, removed, added]) => items.toSpliced(at, removed, ...added),
        before,
      );
      const [hunks, oldLines] = [diffHunks(before, after), linesOf(before)];
      const sideOf = (rows, side, number) =>
        rows
          .map((row) => row.line ?? row[side])
          .flatMap((line) => (line?.[number] ? [[line[number], line.text]] : []));
      const numbered = (lines) => lines.map((text, index) => [index + 1, text]);

      const whole = diffRows(hunks, { isSplit, oldLines, unfolded: [...hunks.keys(), hunks.length] });
      expect(sideOf(whole, "left", "oldNumber")).toEqual(numbered(oldLines));
      expect(sideOf(whole, "right", "newNumber")).toEqual(numbered(linesOf(after)));

      const folded = diffRows(hunks, { isSplit, oldLines, unfolded: [] });
      expect(folded.reduce((sum, row) => sum + (row.hidden ?? 1), 0)).toBe(whole.length);
      expect(numbered(linesOf(after))).toEqual(expect.arrayContaining(sideOf(folded, "right", "newNumber")));
    }),
  );
});

it("puts a line beside the one that it replaces, with the changed words marked", () => {
  const [row] = diffRows(diffHunks({ image: "web:1" }, { image: "web:2" }), { isSplit: true, unfolded: [] });
  const marked = ({ spans }) => spans.filter(({ changed }) => changed).map(({ text }) => text);
  expect([marked(row.left), marked(row.right)]).toEqual([["1"], ["2"]]);
});
