/** Finds which element of a list each element was, one revision earlier. */
import { ADDED, matchLines } from "./match-lines.ts";
import { isUnordered, mergeKeyOf } from "./merge-key.ts";
import { canonicalJson } from "../general/equal.ts";
import type { Json } from "../general/json.ts";
import { labelOf, type Path } from "../paths/path.ts";

/** Comparing each edited element with each is quadratic. Past this many pairs, only those in step are compared. */
const MAX_PAIRS = 10_000;

/** As `matchLines`. An element that was moved counts as added, unless the order of its list means nothing. */
export function matchElements(old: Json[], current: Json[], path: Path): Int32Array {
  const key = mergeKeyOf(path.at(-1), old, current);
  const nameOf = (element: Json): string =>
    key === undefined ? canonicalJson(element) : labelOf(element, key)!;
  const [oldNames, newNames] = [old.map(nameOf), current.map(nameOf)];
  const sources = isUnordered(path) ? matchInAnyOrder(oldNames, newNames) : matchLines(oldNames, newNames);
  if (key !== undefined) return sources;

  // Without keys, an edited element looks like one removal and one addition. So does a moved one, but it is unchanged.
  const kept = new Set(sources);
  const removed = [...old.keys()].filter((i) => !kept.has(i));
  const added = [...current.keys()].filter((j) => sources[j] === ADDED);
  const [gone, come] = [new Set(removed.map((i) => oldNames[i])), new Set(added.map((j) => newNames[j]))];
  const pairs = pairsByLikeness(
    removed.filter((i) => !come.has(oldNames[i])).map((index) => describe(old, index)),
    added.filter((j) => !gone.has(newNames[j])).map((index) => describe(current, index)),
  );
  for (const { i, j } of pairs) {
    if (kept.has(i) || sources[j] !== ADDED || !(isUnordered(path) || keepsOrder(sources, i, j))) continue;
    sources[j] = i;
    kept.add(i);
  }
  return sources;
}

function matchInAnyOrder(old: string[], current: string[]): Int32Array {
  const places = new Map<string, number[]>();
  for (const [i, name] of old.entries()) if (!places.get(name)?.push(i)) places.set(name, [i]);
  return Int32Array.from(current, (name) => places.get(name)?.shift() ?? ADDED);
}

interface Element {
  index: number;
  leaves: Set<string>;
}

function describe(list: Json[], index: number): Element {
  return { index, leaves: new Set(leavesOf(list[index]!, "")) };
}

/** Each scalar with the keys that lead to it. Positions are left out, since they shift. */
function leavesOf(value: Json, keys: string): string[] {
  if (typeof value !== "object" || value === null)
    return String(value)
      .split("\n")
      .map((line) => `${keys}=${line}`);
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, keys));
  return Object.entries(value).flatMap(([key, child]) => leavesOf(child, `${keys}.${key}`));
}

/** The pairs that have anything in common, the most alike first. */
function pairsByLikeness(removed: Element[], added: Element[]): { i: number; j: number }[] {
  const isFew = removed.length * added.length <= MAX_PAIRS;
  return added
    .flatMap((element, n) =>
      (isFew ? removed : removed.slice(n, n + 1)).map(({ index, leaves }) => {
        const shared = [...element.leaves].filter((leaf) => leaves.has(leaf)).length;
        return { i: index, j: element.index, likeness: shared / (leaves.size + element.leaves.size) };
      }),
    )
    .filter(({ likeness }) => likeness > 0)
    .sort((a, b) => b.likeness - a.likeness || Math.abs(a.i - a.j) - Math.abs(b.i - b.j));
}

/** Whether the old element `i` lies between the sources of the new element `j`'s matched neighbours. */
function keepsOrder(sources: Int32Array, i: number, j: number): boolean {
  const above = sources.subarray(0, j).findLast((source) => source >= 0) ?? -1;
  const below = sources.subarray(j).find((source) => source >= 0) ?? Infinity;
  return above < i && i < below;
}
