import type { FieldChange } from "../changes/change.ts";
import { type Json, stringifyJson } from "../general/json.ts";
import { formatPath, parsePath } from "../paths/path.ts";
import { printable } from "../general/printable.ts";

/** What a reader wants to see first. The first pattern that a path matches gives its rank; lower is better. */
const RANKS: [RegExp, number][] = [
  [/^metadata\.deletionTimestamp$/, 0],
  [/^status\.(phase|conditions\[[^\]]*\]\.status|(health|sync)\.status)$/, 6],
  [/^status\b.*(Time|At|Timestamp)$/, 8],
  [/^status\b/, 7],
  [/\.image$/, 1],
  [/^spec\.replicas$/, 2],
  [/^metadata\.(labels|finalizers)/, 4],
  [/^metadata\b/, 5],
];
const DEFAULT_RANK = 3;

/** Alone, these keys do not say what changed. */
const VAGUE_KEYS = new Set([
  "value",
  "status",
  "name",
  "type",
  "reason",
  "message",
  "cpu",
  "memory",
  "weight",
  "enabled",
]);

/** One printable line, such as `image: web:1 → web:2, +2 more`. Empty without fields. */
export function summarizeFields(
  fields: readonly FieldChange[],
  { maxLength = 100 }: { maxLength?: number | undefined } = {},
): string {
  if (fields.length === 0) return "";
  const field = fields.reduce((best, next) => (rankOf(next) < rankOf(best) ? next : best));
  const more = fields.length > 1 ? `, +${fields.length - 1} more` : "";
  const room = maxLength - more.length;
  const label = cut(labelFor(field.path), Math.max(20, Math.floor(room / 2)));
  return cut(cut(`${label}: ${describe(field, room - label.length - 2)}`, room) + more, maxLength);
}

function rankOf({ path }: FieldChange): number {
  return RANKS.find(([pattern]) => pattern.test(path))?.[1] ?? DEFAULT_RANK;
}

/** The shortest end of the path that still says what it is. */
function labelFor(text: string): string {
  const path = parsePath(text);
  let start = path.length - 1;
  const last = path[start];
  if (typeof last === "string" && (path.length === 2 ? path[0] !== "spec" : VAGUE_KEYS.has(last))) start--;
  else if (path[start - 1] === "labels" || path[start - 1] === "annotations") start--;
  while (start > 0 && (typeof path[start] !== "string" || formatPath([path[start]!]).startsWith("[")))
    start--;
  return formatPath(path.slice(Math.max(0, start)));
}

function describe({ before, after }: FieldChange, room: number): string {
  if (before === undefined) return `added ${cut(show(after), room - 6)}`;
  if (after === undefined) return `removed ${cut(show(before), room - 8)}`;
  if (isHidden(before) && isHidden(after)) return "changed (redacted)";
  let [old, current] = [show(before), show(after)];
  if (typeof before === "string" && typeof after === "string" && (before + after).includes("\n")) {
    const [a, b] = [before.split("\n"), after.split("\n")];
    const line = sharedLength(a, b);
    [old, current] = [show(a[line]?.trim()), show(b[line]?.trim())];
  } else if (typeof before !== typeof after && old === current) {
    [old, current] = [printable(stringifyJson(before)), printable(stringifyJson(after))];
  }
  const half = Math.floor((room - 3) / 2);
  if (old.length + current.length + 3 > room) {
    // Two long images differ in their tags, so it is the shared start that gives way.
    const excess = Math.max(old.length, current.length) - half + 1;
    const skip = Math.min(excess, sharedLength(old, current) - 8);
    if (skip > 1) [old, current] = [dropStart(old, skip), dropStart(current, skip)];
  }
  old = cut(old, Math.max(half, room - 3 - current.length));
  return `${old} → ${cut(current, room - 3 - old.length)}`;
}

/** Not `isFingerprint`, whose file needs Node. */
function isHidden(value: Json): boolean {
  return typeof value === "string" && /^redacted:[0-9a-f:]{33}$/.test(value);
}

function show(value: Json | undefined): string {
  if (value === undefined) return "(none)";
  if (isHidden(value)) return "(redacted)";
  const isText = typeof value === "string" && value !== "";
  return printable(isText ? value : stringifyJson(value));
}

function sharedLength(a: ArrayLike<string>, b: ArrayLike<string>): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

// Neither cut leaves half of a surrogate pair behind.
function cut(text: string, length: number): string {
  if (text.length <= length) return text;
  return length < 1 ? "" : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

function dropStart(text: string, length: number): string {
  return `…${text.slice(length).replace(/^[\udc00-\udfff]/, "")}`;
}
