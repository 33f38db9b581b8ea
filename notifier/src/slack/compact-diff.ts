/** A diff for a message that has room for only a few short lines. */
import { contrast } from "@spoor/core/render/contrast";
import type { Hunk } from "@spoor/core/render/hunks";

interface Edit {
  removed: string[];
  added: string[];
}

/** The changed lines under their path, without context or common indentation. */
export function compactDiff(hunks: Hunk[], limits: { lines: number; width: number }): string[] {
  const parts = hunks.map((hunk) => ({ path: hunk.path, edits: editsOf(hunk) }));
  const length = parts.reduce(
    (sum, { path, edits }) =>
      edits.reduce((n, one) => n + one.removed.length + one.added.length, sum + (path ? 1 : 0)),
    0,
  );
  // Removed lines come first. If not all lines fit, they must leave room for those that replace them.
  const maxRemoved = length > limits.lines ? Math.floor(limits.lines / 4) : Infinity;
  return parts.flatMap(({ path, edits }) => [
    ...(path ? [`${path}:`] : []),
    ...edits.flatMap((edit) => linesOf(edit, limits, edit.added.length > 0 ? maxRemoved : Infinity)),
  ]);
}

function editsOf({ lines }: Hunk): Edit[] {
  const indent = lines.reduce(
    (least, { sign, text }) => (sign !== " " && text.trim() ? Math.min(least, text.search(/\S/)) : least),
    Infinity,
  );
  const edits: Edit[] = [];
  for (const [i, { sign, text }] of lines.entries()) {
    if (sign === " ") continue;
    if ((lines[i - 1]?.sign ?? " ") === " ") edits.push({ removed: [], added: [] });
    edits.at(-1)![sign === "-" ? "removed" : "added"].push(text.slice(indent));
  }
  return edits;
}

function linesOf(
  { removed, added }: Edit,
  limits: { lines: number; width: number },
  maxRemoved: number,
): string[] {
  // A long line is cut to where it differs from the line that replaces it.
  const pairs = removed
    .slice(0, Math.min(added.length, limits.lines))
    .map((text, i) => contrast([text, added[i]!], limits.width - "- ".length));
  const old = removed.map((text, i) => `- ${pairs[i]?.[0] ?? text}`);
  const hidden = old.length > maxRemoved + 1 ? old.splice(maxRemoved) : [];
  return [
    ...old,
    ...(hidden.length > 0 ? [`… and ${hidden.length} more removed lines`] : []),
    ...added.map((text, i) => `+ ${pairs[i]?.[1] ?? text}`),
  ];
}
