import type { KubeObject } from "@spoor/core/objects/object";
import { parsePath, type Path, type PathStep } from "@spoor/core/paths/path";
import type { Entry } from "./entry.ts";
import { remembering } from "./selector.ts";

/** Something that is true of an object's latest revision. */
export interface Fact {
  path: Path;
  /** Whether a change below the path can make it true. It cannot make a mapping exist, for example. */
  isDeep: boolean;
  holdsIn(object: KubeObject): boolean;
}

/**
 * For each fact, the change since which it has been true. One that is older than the history has none.
 * It walks the index, and reads an object only where a change touched a fact that is still open.
 */
export async function originsOf(latest: Entry, facts: readonly Fact[]): Promise<Map<Fact, Entry>> {
  const origins = new Map<Fact, Entry>();
  const touchedBy = remembering((paths) => {
    const changed = (JSON.parse(paths) as string[]).map(parsePath);
    return facts.filter((fact) => changed.some((path) => mayAffect(path, fact)));
  });
  for (let entry: Entry | undefined = latest; entry && origins.size < facts.length;) {
    if (await entry.hasExpired()) break;
    const previous: Entry | undefined = await entry.previous();
    const isOpen = (fact: Fact): boolean => !origins.has(fact);
    if (entry.type === "create") for (const fact of facts.filter(isOpen)) origins.set(fact, entry);
    // A baseline in the middle of a life lists no paths, but may differ anywhere from the row before it.
    const affected = entry.type === "update" ? touchedBy(entry.text("paths"), "") : previous ? facts : [];
    const touched = affected.filter(isOpen);
    const before = touched.length > 0 ? await previous?.object() : undefined;
    for (const fact of touched) if (!before || !fact.holdsIn(before)) origins.set(fact, entry);
    entry = previous;
  }
  return origins;
}

function mayAffect(changed: Path, { path, isDeep }: Fact): boolean {
  if (changed.length > path.length && !isDeep && !changed.some((step) => typeof step === "number"))
    return false;
  return path.slice(0, changed.length).every((step, i) => mayBeSame(step, changed[i]!));
}

/** Positions shift, and a list may be keyed in one revision and not in another. */
function mayBeSame(a: PathStep, b: PathStep): boolean {
  if (typeof a === "string" || typeof b === "string") return a === b;
  return typeof a === "number" || typeof b === "number" || a.key !== b.key || a.value === b.value;
}
