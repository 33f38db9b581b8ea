import type { Clock } from "@spoor/core/general/clock";
import { isKind } from "@spoor/core/general/errors";
import { Snapshot } from "@spoor/core/objects/snapshot";
import { ApiError, type Recovery } from "./api-error.ts";
import type { ClusterApi, Item, Scope } from "./cluster-api.ts";
import { follow } from "./follow.ts";

/** One object going from one state to the next. Both snapshots are still unparsed. */
export interface Transition {
  key: string;
  before?: Snapshot;
  /** When the state before was received. */
  beforeTime?: number;
  /** After a deletion, the last state known. */
  after: Snapshot;
  deleted: boolean;
  time: number;
  /** A later list gives net differences, each of which may hold several writes. */
  source: "first-list" | "later-list" | "watch";
}

export type MirrorStep =
  | { step: "transitions"; transitions: Transition[] }
  /** A list is complete: every object of the scope has been given. */
  | { step: "listed" }
  | { step: "watching" }
  | { step: "failure"; error: unknown; recovery: Recovery };

export interface MirrorOptions {
  clock: Clock;
  signal: AbortSignal;
  /** Objects with other keys are neither kept nor given. */
  wants?: (key: string) => boolean;
}

/** Bytes are outside the heap, which V8 lets grow to a multiple of what it holds. */
interface Kept {
  bytes: Uint8Array;
  rv: string;
  time: number;
}

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/**
 * Follows a scope and remembers its objects, so that a list after an outage gives only what differs.
 * It throws a refusal that comes before the first watch has opened, and outlasts every other failure.
 */
export async function* mirror(
  api: ClusterApi,
  scope: Scope,
  { clock, signal, wants = () => true }: MirrorOptions,
): AsyncGenerator<MirrorStep> {
  const objects = new Map<string, Kept>();
  let unlisted = new Set<string>();
  let hasListed = false;
  let hasWatched = false;

  function move(item: Item, deleted: boolean, source: Transition["source"], time: number): Transition {
    const { key, rv, snapshot } = item;
    const kept = objects.get(key);
    if (deleted) objects.delete(key);
    else objects.set(key, { bytes: encoder.encode(snapshot.text), rv, time });
    const before = kept && snapshotOf(kept);
    return { key, before, beforeTime: kept?.time, after: snapshot, deleted, source, time };
  }

  function isKnown({ key, rv, snapshot }: Item): boolean {
    const kept = objects.get(key);
    // A rebuilt cluster may give the same version to another state.
    return kept?.rv === rv && snapshotOf(kept).text === snapshot.text;
  }

  for await (const step of follow(api, scope, { clock, signal })) {
    if (step.step === "reset") unlisted = new Set(objects.keys());
    else if (step.step === "page") {
      const source = hasListed ? "later-list" : "first-list";
      for (const { key } of step.items) unlisted.delete(key);
      const changed = step.items.filter((item) => wants(item.key) && !isKnown(item));
      yield { step: "transitions", transitions: changed.map((item) => move(item, false, source, step.time)) };
      if (!step.last) continue;
      for (const key of unlisted) {
        const item = { key, rv: step.rv, snapshot: snapshotOf(objects.get(key)!) };
        yield { step: "transitions", transitions: [move(item, true, "later-list", step.time)] };
      }
      unlisted.clear();
      hasListed = true;
      yield { step: "listed" };
    } else if (step.step === "events") {
      const transitions = step.events.flatMap((event) =>
        event.type !== "BOOKMARK" && wants(event.key)
          ? move(event, event.type === "DELETED", "watch", step.time)
          : [],
      );
      yield { step: "transitions", transitions };
    } else if (step.step === "watching") {
      hasWatched = true;
      yield step;
    } else if (step.step === "failure") {
      if (!hasWatched && isRefusal(step.error)) throw step.error;
      yield step;
    }
  }
}

function snapshotOf({ bytes }: Kept): Snapshot {
  return new Snapshot({ text: decoder.decode(bytes) });
}

function isRefusal(error: unknown): boolean {
  if (error instanceof ApiError && error.code === 405) return true;
  return isKind(error, "denied") || isKind(error, "invalid") || isKind(error, "not-found");
}
