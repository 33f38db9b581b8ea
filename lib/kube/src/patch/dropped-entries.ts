import { equalJson } from "@spoor/core/equal";
import { isJsonObject, type Json, own } from "@spoor/core/json";
import { mergeKeyOf } from "@spoor/core/merge-key";
import { childOf, formatPath, labelOf, type Step } from "@spoor/core/path";

/** The paths of the list entries that a merge patch removes by leaving them out: it replaces lists whole. */
export function droppedEntries(
  before: Json | undefined,
  patch: Json | undefined,
  path: Step[] = [],
): string[] {
  if (isJsonObject(before) && isJsonObject(patch)) {
    return Object.keys(patch).flatMap((key) => droppedEntries(own(before, key), patch[key], [...path, key]));
  }
  if (!Array.isArray(before) || !Array.isArray(patch)) return [];
  const key = mergeKeyOf(path.at(-1), before);
  return before.flatMap((entry, index) => {
    const step = key === undefined ? index : { key, value: labelOf(entry, key)! };
    const isDropped =
      key === undefined
        ? // Without names, an entry that differs is taken as edited, unless the list has shrunk.
          patch.length < before.length && !patch.some((other) => equalJson(entry, other))
        : childOf(patch, step) === undefined;
    return isDropped
      ? formatPath([...path, step])
      : droppedEntries(entry, childOf(patch, step), [...path, step]);
  });
}
