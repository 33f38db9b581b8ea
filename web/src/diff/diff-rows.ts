/** Lays hunks out as rows, in one column or two, with the lines between them folded. */
import type { Hunk, HunkLine } from "@spoor/core/render/hunks";
import { changedWords, type Span } from "@spoor/core/render/words";

export interface DiffLine extends HunkLine {
  oldNumber?: number | undefined;
  newNumber?: number | undefined;
  spans?: Span[] | undefined;
}

export type DiffRow =
  | { type: "fold"; index: number; hidden: number; path?: string | undefined }
  | { type: "line"; line: DiffLine }
  | { type: "pair"; left: DiffLine | undefined; right: DiffLine | undefined };

export interface Layout {
  isSplit: boolean;
  /** Every line of the old side. Without them, nothing can be unfolded. */
  oldLines?: readonly string[] | undefined;
  /** A fold has the index of the hunk after it. */
  unfolded: readonly number[];
}

export function diffRows(hunks: readonly Hunk[], { isSplit, oldLines, unfolded }: Layout): DiffRow[] {
  const parts: DiffRow[][] = [];
  // A line of context stands between hunks, so that no run of changes is paired across two.
  const spans = changedWords(hunks.flatMap(({ lines }) => [...lines, { sign: " " as const, text: "" }]));
  let [oldNumber, newNumber] = [1, 1];

  function addLines(lines: readonly HunkLine[]): void {
    const numbered = lines.map((line) => ({
      ...line,
      oldNumber: line.sign === "+" ? undefined : oldNumber++,
      newNumber: line.sign === "-" ? undefined : newNumber++,
      spans: spans.get(line),
    }));
    parts.push(isSplit ? pairsOf(numbered) : numbered.map((line) => ({ type: "line", line })));
  }

  function addFold(index: number, hidden: number, path?: string): void {
    if (hidden <= 0) return;
    if (oldLines && unfolded.includes(index)) {
      addLines(oldLines.slice(oldNumber - 1, oldNumber - 1 + hidden).map((text) => ({ sign: " ", text })));
      return;
    }
    parts.push([{ type: "fold", index, hidden, path }]);
    oldNumber += hidden;
    newNumber += hidden;
  }

  for (const [index, { oldStart, path, lines }] of hunks.entries()) {
    addFold(index, oldStart - oldNumber, path);
    addLines(lines);
  }
  if (oldLines) addFold(hunks.length, oldLines.length + 1 - oldNumber);
  return parts.flat();
}

function pairsOf(lines: DiffLine[]): DiffRow[] {
  const rows: (DiffRow & { type: "pair" })[] = [];
  let unmatched = 0;
  for (const line of lines) {
    if (line.sign === "-") rows.push({ type: "pair", left: line, right: undefined });
    else if (line.sign === " ") unmatched = rows.push({ type: "pair", left: line, right: line });
    else if (unmatched < rows.length) rows[unmatched++]!.right = line;
    else unmatched = rows.push({ type: "pair", left: undefined, right: line });
  }
  return rows;
}
