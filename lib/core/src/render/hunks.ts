import { matchLines } from "../diff/match-lines.ts";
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
  /** The path of what holds the first changed line. If that is very long, it is one further up. */
  path?: string;
  lines: HunkLine[];
}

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
  const sources = matchLines(
    old.map(({ text }) => text),
    current.map(({ text }) => text),
  );
  const edits: Edit[] = [];
  let [oldFrom, newFrom] = [0, 0];
  for (let newTo = 0; newTo <= current.length; newTo++) {
    const oldTo = sources[newTo] ?? old.length;
    if (oldTo < 0) continue;
    if (oldTo > oldFrom || newTo > newFrom) edits.push({ oldFrom, oldTo, newFrom, newTo });
    [oldFrom, newFrom] = [oldTo + 1, newTo + 1];
  }
  return edits;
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
  const { path } = (first.newTo > first.newFrom ? current[first.newFrom] : old[first.oldFrom])!.parent;
  return {
    oldStart: first.oldFrom - leading + Math.min(1, oldLines),
    oldLines,
    newStart: first.newFrom - leading + Math.min(1, newLines),
    newLines,
    ...(path && { path }),
    lines,
  };
}
