import { isJsonObject, type Json, own } from "@spoor/core/general/json";
import { mergeKeyOf } from "@spoor/core/diff/merge-key";
import { childOf, formatPath, labelOf, type PathStep } from "@spoor/core/paths/path";

/** Names the list entries that a merge patch removes by leaving them out: it replaces lists whole. */
export function droppedEntries(
  before: Json | undefined,
  patch: Json | undefined,
  path: PathStep[] = [],
): string[] {
  if (isJsonObject(before) && isJsonObject(patch)) {
    return Object.keys(patch).flatMap((key) => droppedEntries(own(before, key), patch[key], [...path, key]));
  }
  if (!Array.isArray(before) || !Array.isArray(patch)) return [];
  const key = mergeKeyOf(path.at(-1), before);
  if (key !== undefined) {
    return before.flatMap((entry) => {
      const step = { key, value: labelOf(entry, key)! };
      const kept = childOf(patch, step);
      return kept === undefined ? formatPath([...path, step]) : droppedEntries(entry, kept, [...path, step]);
    });
  }
  // Without names, a dropped entry cannot be told from an edited one, except by counting.
  const lost = before.length - patch.length;
  if (lost > 0) return [`${lost} of the ${before.length} entries of ${formatPath(path)}`];
  return lost < 0
    ? []
    : before.flatMap((entry, index) => droppedEntries(entry, patch[index], [...path, index]));
}
