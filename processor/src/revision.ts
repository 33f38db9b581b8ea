/** Compares one object with the last archived row of its key. Nothing here changes any state. */
import type { ChangeType, FieldChange } from "@spoor/core/changes/change";
import { diffObjects } from "@spoor/core/diff/diff";
import { holdsFingerprint, usesOtherKey } from "@spoor/core/redaction/fingerprint";
import type { IgnoreRules } from "@spoor/core/diff/ignore";
import type { KubeObject } from "@spoor/core/objects/object";
import type { Snapshot } from "@spoor/core/objects/snapshot";
import type { LastRow, LastRows } from "./last-rows.ts";

/** When a change happened, as far as is known. */
export interface Timing {
  time: number;
  notBefore?: number | undefined;
  inferred: boolean;
}

/** A change that has no sequence yet. */
export interface Draft extends Timing {
  type: ChangeType;
  /** The object after the change; for a deletion, as it last was. */
  snapshot: Snapshot;
  /** The object as last archived. */
  before?: KubeObject;
  resourceVersion: string;
  fields: FieldChange[];
}

export interface Sighting extends Timing {
  snapshot: Snapshot;
  deleted: boolean;
  /** Whether an object that is new to the archive was created just now, or has merely not been seen before. */
  ifNew: "create" | "baseline";
}

export interface Comparer {
  lastRows: LastRows;
  ignore: IgnoreRules;
}

export function draftsOf(sighting: Sighting, last: LastRow | undefined, comparer: Comparer): Draft[] {
  const { snapshot, deleted, time, notBefore, inferred } = sighting;
  const { uid = "", resourceVersion = "" } = snapshot.object.metadata;
  const draft = { snapshot, resourceVersion, time, notBefore, inferred, fields: [] };
  // A manifest written by hand has no uid, and is then taken to be the same object.
  const isSameObject = last !== undefined && (last.uid === uid || !last.uid || !uid);

  if (last && !last.deleted && isSameObject) {
    if (resourceVersion && resourceVersion === last.resourceVersion && !deleted) return [];
    const before = comparer.lastRows.objectOf(last);
    if (deleted) return [{ ...draft, type: "delete", before }];
    const fields = diffObjects(before, snapshot.object, comparer.ignore);
    if (fields.length > 0) return [{ ...draft, type: "update", before, fields }];
    // Fingerprints under a new key are no change, but the next rotation must be compared with them.
    const isRekeyed =
      holdsFingerprint(snapshot.text) && usesOtherKey(comparer.lastRows.snapshotOf(last).text, snapshot.text);
    return isRekeyed ? [baselineOf(snapshot, time)] : [];
  }

  if (last?.deleted && isSameObject && deleted) return [];
  const replaced = last && !last.deleted ? [inferredDeletion(last, sighting, resourceVersion, comparer)] : [];
  if (deleted) return [...replaced, { ...draft, type: "delete" }];
  if (!last && sighting.ifNew === "baseline") return [baselineOf(snapshot, time)];
  return [...replaced, { ...draft, type: "create" }];
}

export function inferredDeletion(
  last: LastRow,
  timing: Timing,
  resourceVersion: string,
  { lastRows }: Comparer,
): Draft {
  const snapshot = lastRows.snapshotOf(last);
  const notBefore = Math.max(timing.notBefore ?? 0, last.time);
  return {
    type: "delete",
    snapshot,
    resourceVersion,
    time: timing.time,
    notBefore,
    inferred: true,
    fields: [],
  };
}

/** `NaN`, which fails every comparison, if the object does not say. */
export function createdAt({ metadata }: KubeObject): number {
  return typeof metadata.creationTimestamp === "string" ? Date.parse(metadata.creationTimestamp) : Number.NaN;
}

function baselineOf(snapshot: Snapshot, time: number): Draft {
  const resourceVersion = snapshot.object.metadata.resourceVersion ?? "";
  return { type: "baseline", snapshot, resourceVersion, time, inferred: false, fields: [] };
}
