import { diffArrays } from "diff";
import type { HunkLine } from "./hunks.ts";

export interface Span {
  text: string;
  changed: boolean;
}

// Highlights help with a few edited lines. In a rewritten file they are noise, and slow.
const MAX_PAIRS = 100;
const MAX_LINE_LENGTH = 2000;
const MAX_WORD_EDITS = 30;

/** The changed words of each line that replaces a similar one. Other lines are not in the map. */
export function changedWords(lines: readonly HunkLine[]): Map<HunkLine, Span[]> {
  const spans = new Map<HunkLine, Span[]>();
  const endOfRun = (from: number, sign: string): number => {
    while (lines[from]?.sign === sign) from++;
    return from;
  };
  let budget = MAX_PAIRS;
  for (let start = 0; start < lines.length;) {
    const middle = endOfRun(start, "-");
    const end = endOfRun(middle, "+");
    for (let i = 0; i < Math.min(middle - start, end - middle) && budget-- > 0; i++) {
      const [removed, added] = [lines[start + i]!, lines[middle + i]!];
      const pair = compareWords(removed.text, added.text);
      if (pair) spans.set(removed, pair[0]).set(added, pair[1]);
    }
    start = Math.max(end, start + 1);
  }
  return spans;
}

function compareWords(before: string, after: string): [Span[], Span[]] | undefined {
  if (before.length > MAX_LINE_LENGTH || after.length > MAX_LINE_LENGTH) return undefined;
  const parts = diffArrays(wordsOf(before), wordsOf(after), { maxEditLength: MAX_WORD_EDITS });
  const hasSharedWord = parts?.some((part) => !part.added && !part.removed && /\w/.test(part.value.join("")));
  if (!parts || !hasSharedWord) return undefined;
  const without = (side: "added" | "removed"): Span[] =>
    parts
      .filter((part) => !part[side])
      .map((part) => ({ text: part.value.join(""), changed: part.added || part.removed }));
  return [without("added"), without("removed")];
}

function wordsOf(text: string): string[] {
  return text.match(/[\p{L}\p{M}\p{N}_]+|\s+|./gsu) ?? [];
}
