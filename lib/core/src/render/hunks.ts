import { diffArrays } from "diff";
import type { Json } from "../general/json.ts";
import { type Line, linesToCompare } from "./yaml.ts";

export interface HunkLine {
  sign: " " | "-" | "+";
  text: string;
}

/** As in a unified diff: lines count from 1, and an empty side starts at the line before. */
export interface Hunk {
  oldStart: number;
  oldLines: number;
  newStart: number;
  newLines: number;
  /** The path of what holds the first changed line. */
  path?: string;
  lines: HunkLine[];
}

/** The search is quadratic in the number of edits. Past this, the differing part is shown as replaced whole. */
const MAX_EDITS = 500;

/** A line diff of two values as YAML. An absent side has no lines. */
export function diffHunks(
  before: Json | undefined,
  after: Json | undefined,
  { context = 3 }: { context?: number | undefined } = {},
): Hunk[] {
  return hunksBetween(...linesToCompare(before, after, context), context);
}

export function hunksBetween(old: Line[], current: Line[], context: number): Hunk[] {
  const edits = editsBetween(old, current);
  const hunks: Hunk[] = [];
  for (let first = 0, last = 0; first < edits.length; first = ++last) {
    while (last + 1 < edits.length && edits[last + 1]!.oldFrom - edits[last]!.oldTo <= 2 * context) last++;
    hunks.push(hunkOf(edits.slice(first, last + 1), old, current, context));
  }
  return hunks;
}

/** The old lines in `[oldFrom, oldTo)` became the new lines in `[newFrom, newTo)`. */
interface Edit {
  oldFrom: number;
  oldTo: number;
  newFrom: number;
  newTo: number;
}

function editsBetween(old: Line[], current: Line[]): Edit[] {
  let [start, oldEnd, newEnd] = [0, old.length, current.length];
  while (start < oldEnd && start < newEnd && old[start]!.text === current[start]!.text) start++;
  while (start < oldEnd && start < newEnd && old[oldEnd - 1]!.text === current[newEnd - 1]!.text) {
    oldEnd--;
    newEnd--;
  }
  const textsOf = (lines: Line[], end: number): string[] => lines.slice(start, end).map((line) => line.text);
  const pairs = commonLines(textsOf(old, oldEnd), textsOf(current, newEnd));
  const edits: Edit[] = [];
  let [oldFrom, newFrom] = [start, start];
  for (const [i, j] of [...pairs, [oldEnd - start, newEnd - start] as const]) {
    const [oldTo, newTo] = [start + i, start + j];
    if (oldTo > oldFrom || newTo > newFrom) edits.push({ oldFrom, oldTo, newFrom, newTo });
    [oldFrom, newFrom] = [oldTo + 1, newTo + 1];
  }
  return edits;
}

/** The indexes of the lines that stay. A line that only one side has cannot, so it costs no edit. */
function commonLines(a: string[], b: string[]): (readonly [number, number])[] {
  const ids = new Map<string, number>();
  const oldIds = a.map((line) => ids.get(line) ?? ids.set(line, ids.size).size - 1);
  const newIds = b.map((line) => ids.get(line));
  const isKept = new Uint8Array(ids.size);
  for (const id of newIds) if (id !== undefined) isKept[id] = 1;
  const left = [...a.keys()].filter((i) => isKept[oldIds[i]!]);
  const right = [...b.keys()].filter((j) => newIds[j] !== undefined);
  const parts = diffArrays(
    left.map((i) => oldIds[i]),
    right.map((j) => newIds[j]),
    { maxEditLength: MAX_EDITS },
  );
  const pairs: (readonly [number, number])[] = [];
  let [i, j] = [0, 0];
  for (const { added, removed, count } of parts ?? []) {
    if (!added && !removed) for (let k = 0; k < count; k++) pairs.push([left[i + k]!, right[j + k]!]);
    if (!added) i += count;
    if (!removed) j += count;
  }
  return pairs;
}

function hunkOf(edits: Edit[], old: Line[], current: Line[], context: number): Hunk {
  const first = edits[0]!;
  const leading = Math.min(context, first.oldFrom);
  const lines: HunkLine[] = [];
  const add = (sign: HunkLine["sign"], source: Line[], from: number, to: number): void => {
    for (const { text } of source.slice(from, to)) lines.push({ sign, text });
  };
  add(" ", old, first.oldFrom - leading, first.oldFrom);
  for (const [index, edit] of edits.entries()) {
    add("-", old, edit.oldFrom, edit.oldTo);
    add("+", current, edit.newFrom, edit.newTo);
    add(" ", old, edit.oldTo, edits[index + 1]?.oldFrom ?? edit.oldTo + context);
  }
  const oldLines = lines.filter((line) => line.sign !== "+").length;
  const newLines = lines.filter((line) => line.sign !== "-").length;
  const path = (first.newTo > first.newFrom ? current[first.newFrom] : old[first.oldFrom])!.parent;
  return {
    oldStart: first.oldFrom - leading + Math.min(1, oldLines),
    oldLines,
    newStart: first.newFrom - leading + Math.min(1, newLines),
    newLines,
    ...(path && { path }),
    lines,
  };
}
