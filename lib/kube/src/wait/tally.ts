import type { KubeObject } from "@spoor/core/objects/object";
import type { Resource } from "@spoor/core/objects/resource";
import { Snapshot } from "@spoor/core/objects/snapshot";
import type { Transition } from "../mirror.ts";
import type { Goal } from "./goal.ts";

/** What one list and watch covers. */
export interface Subject {
  resource: Resource;
  /** The keys of the objects, where they are known beforehand. Otherwise a selector chooses them. */
  keys?: ReadonlySet<string>;
}

export interface Unmet {
  /** As in kubectl's messages: `pods/web`. */
  object: string;
  namespace: string | undefined;
  reason: string;
}

/** How each object of a wait stands. It judges every revision, so a state that soon passes is not missed. */
export class Tally {
  readonly #goal: Goal;
  readonly #count: number | undefined;
  /** Without a snapshot: it was to be deleted, and never existed. */
  readonly #met = new Map<string, Snapshot | undefined>();
  readonly #unmet = new Map<string, Unmet>();
  readonly #passedOver = new Set<string>();
  readonly #places = new Map<string, number>();
  /** The first object that failed for good. */
  failure: Unmet | undefined;

  constructor(goal: Goal, count: number | undefined) {
    this.#goal = goal;
    this.#count = count;
  }

  get met(): number {
    return this.#met.size;
  }

  get passedOver(): number {
    return this.#passedOver.size;
  }

  /** How many objects have to meet the goal, as far as is known now. */
  get needed(): number {
    const least = this.#goal.wants("delete") ? 0 : 1;
    return this.#count ?? Math.max(least, this.#met.size + this.#unmet.size);
  }

  get isDone(): boolean {
    return this.met >= this.needed;
  }

  unmet(): IterableIterator<Unmet> {
    return this.#unmet.values();
  }

  /** Subjects are listed side by side, but results come in the order in which they were named, as in kubectl. */
  keepOrderOf(subjects: readonly Subject[]): void {
    for (const { resource, keys = [] } of subjects) {
      for (const key of keys) this.#places.set(idOf(resource, key), this.#places.size);
    }
  }

  objects(): KubeObject[] {
    return this.#inOrder(this.#met).flatMap((snapshot) => snapshot?.object ?? []);
  }

  unmetInOrder(): Unmet[] {
    return this.#inOrder(this.#unmet);
  }

  #inOrder<T>(byId: Map<string, T>): T[] {
    const placeOf = (id: string): number => this.#places.get(id) ?? this.#places.size;
    return [...byId].sort(([a], [b]) => placeOf(a) - placeOf(b)).map(([, value]) => value);
  }

  /** Once a subject is listed, gives the objects that it names and that are not there. */
  noteAbsent({ resource, keys = new Set() }: Subject): Unmet[] {
    const absent: Unmet[] = [];
    for (const key of keys) {
      const id = idOf(resource, key);
      if (this.#met.has(id) || this.#unmet.has(id)) continue;
      absent.push(unmetOf(resource, key, "it does not exist"));
      if (this.#goal.wants("delete")) this.#met.set(id, undefined);
      else this.#unmet.set(id, absent.at(-1)!);
    }
    return absent;
  }

  apply({ resource, keys }: Subject, { key, before, after, deleted, source }: Transition): void {
    const id = idOf(resource, key);
    // As in kubectl, an object that was named has to meet the condition only once.
    if (keys && this.#met.has(id)) return;
    this.#met.delete(id);
    this.#unmet.delete(id);
    this.#passedOver.delete(id);

    const { object } = after;
    const wasReplaced =
      source === "later-list" && before && before.object.metadata.uid !== object.metadata.uid;
    if (deleted || wasReplaced) {
      if (this.#goal.wants("delete")) return void this.#met.set(id, deleted ? after : before);
      if (this.#goal.fears("delete")) this.failure ??= unmetOf(resource, key, "it was deleted");
    }
    if (deleted) {
      if (keys) this.#unmet.set(id, unmetOf(resource, key, "it was deleted"));
    } else if (!keys && this.#goal.passesOver(object)) this.#passedOver.add(id);
    else {
      const { met, reason, hopeless } = this.#goal.judge(object);
      // As text, since there may be thousands.
      if (met) this.#met.set(id, new Snapshot({ text: after.text }));
      else this.#unmet.set(id, unmetOf(resource, key, reason));
      if (hopeless) this.failure ??= this.#unmet.get(id);
    }
  }
}

function idOf({ group, plural }: Resource, key: string): string {
  return `${group}/${plural}/${key}`;
}

function unmetOf({ plural }: Resource, key: string, reason: string): Unmet {
  const slash = key.indexOf("/");
  return { object: plural + key.slice(slash), namespace: key.slice(0, slash) || undefined, reason };
}
