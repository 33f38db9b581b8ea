import { hash } from "node:crypto";
import type { FieldChange } from "@spoor/core/changes/change";
import { isStatusPath } from "@spoor/core/paths/path";
import { type Json, stringifyJson } from "@spoor/core/general/json";
import { keyOf } from "@spoor/core/changes/key-range";
import { describeObject } from "@spoor/core/render/actor";
import type { LiveChange } from "./live-change.ts";
import type { Notice } from "./notice.ts";

/** One undone edit may be a correction. */
const UNDOINGS_IN_A_FIGHT = 2;
/** Bounds the memory. A fight keeps its fields among the latest written. */
const MAX_FIELDS = 10_000;
const MAX_FIELDS_OF_A_CHANGE = 50;

interface LastWrite {
  manager: string | undefined;
  /** A digest of the value that it replaced. */
  replaced: string;
  /** How many writes have undone the one before, since a manager last followed itself. */
  undoings: number;
}

/** Reads one cluster's changes in order, and says what is wrong that no single diff shows. */
export function createFinder(): (change: LiveChange) => Notice[] {
  const writes = new Map<string, LastWrite>();

  /** Gives the other manager, at the moment when a field's writes become a fight. */
  function rivalOf(change: LiveChange, { path, before, after }: FieldChange): string | undefined {
    const key = `${change.kind} ${keyOf(change)} ${change.uid} ${path}`;
    const { manager } = change.actor;
    const last = writes.get(key);
    const isRival = last !== undefined && last.manager !== manager;
    const undoes = isRival && last.replaced === digestOf(after);
    const undoings = isRival ? last.undoings + Number(undoes) : 0;
    writes.delete(key);
    writes.set(key, { manager, replaced: digestOf(before), undoings });
    if (writes.size > MAX_FIELDS) writes.delete(writes.keys().next().value!);
    return undoes && undoings === UNDOINGS_IN_A_FIGHT ? (last.manager ?? UNKNOWN) : undefined;
  }

  function fightsIn(change: LiveChange): Notice[] {
    const pathsByRival = new Map<string, string[]>();
    for (const field of change.fields.filter(isContestable).slice(0, MAX_FIELDS_OF_A_CHANGE)) {
      const rival = rivalOf(change, field);
      if (rival) pathsByRival.set(rival, [...(pathsByRival.get(rival) ?? []), field.path]);
    }
    return [...pathsByRival].map(([rival, paths]) => ({
      type: "fight",
      message: `${change.actor.manager ?? UNKNOWN} and ${rival} are fighting over ${describeObject(change)}: they flip ${paths.join(", ")} back and forth`,
    }));
  }

  return (change) => [...fightsIn(change), ...heldDeletion(change)];
}

/** Whoever removes a field leaves no trace in managedFields. */
const UNKNOWN = "an unknown manager";

/** Status is reported, not decided, and a finalizer is added in order to be removed. */
function isContestable({ path }: FieldChange): boolean {
  return !isStatusPath(path) && !/^(metadata|spec)\.finalizers/.test(path);
}

function digestOf(value: Json | undefined): string {
  return value === undefined ? "" : hash("sha1", stringifyJson(value), "base64");
}

function heldDeletion(change: LiveChange): Notice[] {
  const holders = holdersOf(change.object);
  if (change.type === "delete" || !holders || holders === holdersOf(change.before)) return [];
  return [
    {
      type: "finalizers",
      message: `the deletion of ${describeObject(change)} is held by finalizers: ${holders}`,
    },
  ];
}

function holdersOf(object: LiveChange["before"]): string {
  if (!object?.metadata.deletionTimestamp) return "";
  const ofNamespace = object.kind === "Namespace" ? (object.spec as { finalizers?: Json })?.finalizers : [];
  const names = [object.metadata.finalizers, ofNamespace].flat();
  return names.filter((name) => typeof name === "string").join(", ");
}
