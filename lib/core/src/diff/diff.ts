import type { FieldChange } from "../changes/change.ts";
import { canonicalJson, equalJson } from "../general/equal.ts";
import { differsOnlyByKey } from "../redaction/fingerprint.ts";
import type { IgnoreRules } from "./ignore.ts";
import { isJsonObject, type Json, type JsonObject, own } from "../general/json.ts";
import { type Difference, listFields } from "./list-fields.ts";
import { isUnordered, mergeKeyOf } from "./merge-key.ts";
import type { KubeObject } from "../objects/object.ts";
import {
  COVERED,
  enterElement,
  enterKey,
  mapChildren,
  NONE_ACTIVE,
  type ActivePatterns,
  rewrite,
} from "../paths/path-pattern.ts";
import { labelOf, type PathStep } from "../paths/path.ts";
import { isStub, STUB_FIELD } from "../objects/snapshot.ts";

/** Whether a value that was added, removed or replaced counts as a difference. */
export type Counts = (before: Json | undefined, after: Json | undefined) => boolean;

/**
 * What differs, outside the ignored paths. The values are shared with the objects, not copied.
 * A large diff has collapsed fields, which hide their parts, so leave differences out with `counts`, not afterwards.
 */
export function diffObjects(
  before: KubeObject,
  after: KubeObject,
  ignore: IgnoreRules,
  counts: Counts = () => true,
): FieldChange[] {
  const walk = new DiffWalk(counts);
  if (isStub(before) || isStub(after)) {
    walk.child(STUB_FIELD, own(before, STUB_FIELD), own(after, STUB_FIELD), NONE_ACTIVE);
  } else {
    walk.mappings(before, after, ignore.patternsFor(after, before));
  }
  return listFields(walk.found);
}

/** Most of an object is unchanged, so nothing is kept until a difference is found. */
class DiffWalk {
  /** Each value's differences gather at the end, until the walk leaves that value and makes them its parts. */
  readonly found: Difference[] = [];
  readonly #path: PathStep[] = [];
  readonly #counts: Counts;

  constructor(counts: Counts) {
    this.#counts = counts;
  }

  child(
    step: PathStep,
    before: Json | undefined,
    after: Json | undefined,
    active: ActivePatterns,
    index?: number,
  ): void {
    if (active === COVERED || before === after) return;
    if (before === undefined || after === undefined) {
      const value = (before === undefined ? after : before)!;
      const kept = typeof step === "string" ? withoutIgnoredKeys(value, active) : value;
      const [old, current] = before === undefined ? [undefined, kept] : [kept, undefined];
      if (kept !== undefined) this.#report(step, old, current, index);
      return;
    }
    const start = this.found.length;
    let isReplaced = false;
    this.#path.push(step);
    if (Array.isArray(before) && Array.isArray(after)) {
      isReplaced = !equalJson(before, after) && this.#lists(before, after, active) === "replaced";
    } else if (isJsonObject(before) && isJsonObject(after)) {
      this.mappings(before, after, active);
    } else {
      isReplaced =
        typeof before !== "string" || typeof after !== "string" || !differsOnlyByKey(before, after);
    }
    this.#path.pop();
    if (isReplaced) this.#report(step, before, after);
    else if (this.found.length > start)
      this.found.push({ step, before, after, parts: this.found.splice(start) });
  }

  mappings(before: JsonObject, after: JsonObject, active: ActivePatterns): void {
    let unseen = Object.keys(after).length;
    for (const key in before) {
      const old = before[key];
      const current = old === after[key] ? old : own(after, key);
      if (current !== undefined) unseen--;
      if (old !== current) this.child(key, old, current, enterKey(active, key));
    }
    if (unseen === 0) return;
    for (const key in after) {
      if (!Object.hasOwn(before, key)) this.child(key, undefined, after[key], enterKey(active, key));
    }
  }

  /** Finds the differences inside, or says that the list is better shown whole. */
  #lists(before: Json[], after: Json[], active: ActivePatterns): "replaced" | void {
    const key = mergeKeyOf(this.#path.at(-1), before, after);
    if (key !== undefined) {
      const isAligned =
        before.length === after.length &&
        before.every((item, i) => labelOf(item, key) === labelOf(after[i], key));
      return isAligned ? this.#inStep(before, after, key, active) : this.#byKey(before, after, key, active);
    }
    const [old, current] = [before, after].map((list) => rewrite(list, active, () => undefined) as Json[]);
    if (equalJson(old, current) || (isUnordered(this.#path) && isPermutation(old!, current!))) return;
    const isScalar = (item: Json): boolean => typeof item !== "object";
    if (!before.every(isScalar) || !after.every(isScalar)) return this.#byPosition(before, after, active);
    // Arguments and finalizers read best whole, unless a single one was edited.
    const start = this.found.length;
    this.#byPosition(before, after, active);
    const edits = this.found.length - start;
    if (edits === 0 || (edits === 1 && before.length === after.length && !isUnordered(this.#path))) return;
    this.found.length = start;
    return "replaced";
  }

  /** The usual case, which needs no index of the elements: the same ones, in the same order. */
  #inStep(before: Json[], after: Json[], key: string, active: ActivePatterns): void {
    for (let i = 0; i < before.length; i++) {
      const inner = enterElement(active, i, before[i]!, after[i]);
      this.child({ key, value: labelOf(before[i], key)! }, before[i], after[i], inner);
    }
  }

  #byKey(before: Json[], after: Json[], key: string, active: ActivePatterns): "replaced" | void {
    const [oldLabels, newLabels] = [labelsOf(before, key), labelsOf(after, key)];
    const oldShared = [...oldLabels].filter(([label]) => newLabels.has(label));
    const newShared = [...newLabels].filter(([label]) => oldLabels.has(label));
    const isOrdered = !isUnordered(this.#path);
    const counts = ([label]: [string, number]): boolean => {
      const i = oldLabels.get(label)!;
      return enterElement(active, i, before[i]!) !== COVERED;
    };
    if (isOrdered && !sameLabels(oldShared.filter(counts), newShared.filter(counts))) return "replaced";
    const positionIn = (shared: [string, number][], index: number): number | undefined =>
      isOrdered && index < (shared.at(-1)?.[1] ?? 0) ? index : undefined;
    for (const [value, i] of oldLabels) {
      const j = newLabels.get(value);
      const current = j === undefined ? undefined : after[j];
      const inner = enterElement(active, i, before[i]!, current);
      this.child({ key, value }, before[i], current, inner, positionIn(oldShared, i));
    }
    for (const [value, j] of newLabels) {
      if (oldLabels.has(value)) continue;
      this.child(
        { key, value },
        undefined,
        after[j],
        enterElement(active, j, after[j]!),
        positionIn(newShared, j),
      );
    }
  }

  /** The common end is set aside, so that one insertion does not show as a change to all that follows. */
  #byPosition(before: Json[], after: Json[], active: ActivePatterns): void {
    let [oldEnd, newEnd] = [before.length, after.length];
    while (oldEnd > 0 && newEnd > 0 && equalJson(before[oldEnd - 1], after[newEnd - 1])) {
      oldEnd--;
      newEnd--;
    }
    for (let i = 0; i < Math.max(oldEnd, newEnd); i++) {
      const old = i < oldEnd ? before[i] : undefined;
      const current = i < newEnd ? after[i] : undefined;
      this.child(i, old, current, enterElement(active, i, (old === undefined ? current : old)!, current));
    }
  }

  #report(step: PathStep, before: Json | undefined, after: Json | undefined, index?: number): void {
    if (this.#counts(before, after)) this.found.push({ step, before, after, index });
  }
}

function sameLabels(a: [string, number][], b: [string, number][]): boolean {
  return a.every(([label], i) => label === b[i]![0]);
}

function labelsOf(list: Json[], key: string): Map<string, number> {
  return new Map(list.map((element, index) => [labelOf(element, key)!, index]));
}

/** A mapping that comes or goes with nothing but ignored keys is no change. Lists stay whole, for `revert`. */
function withoutIgnoredKeys(value: Json, active: ActivePatterns): Json | undefined {
  if (active === COVERED) return undefined;
  if (active.length === 0 || !isJsonObject(value)) return value;
  const kept = mapChildren(value, (child, key) => withoutIgnoredKeys(child, enterKey(active, String(key))));
  return kept !== value && Object.keys(kept as JsonObject).length === 0 ? undefined : kept;
}

function isPermutation(a: Json[], b: Json[]): boolean {
  if (a.length !== b.length || !b.some((item) => equalJson(item, a[0]))) return false;
  const [left, right] = [a.map(canonicalJson).sort(), b.map(canonicalJson).sort()];
  return left.every((text, i) => text === right[i]);
}
