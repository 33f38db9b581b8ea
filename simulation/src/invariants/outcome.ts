/** What a run leaves to be judged for one cluster, and how its rows relate to its writes. */
import { keyOf } from "@spoor/core/changes/key-range";
import type { ClusterRecord } from "@spoor/core/changes/record";
import { shows } from "../content.ts";
import type { Archived, Row } from "../read-archive.ts";
import type { Site } from "../site.ts";
import type { Write } from "../workload.ts";
import type { Fault } from "../world.ts";

export interface Outcome {
  archived: Archived;
  site: Site;
  /** Another cluster that has sent under the same name. */
  intruder: Site | undefined;
  /** All that reached a processor under that name. */
  records: ClusterRecord[];
  struck: ReadonlySet<Fault>;
  /** Its first lists were in before any fault struck. */
  startsCalm: boolean;
  ignoredUntil: number;
  /** From here on all clocks were right, and every program had caught up. */
  recoveredAt: number;
  now: number;
}

export function isInferredDeletion({ type, inferred }: Row): boolean {
  return type === "delete" && inferred === 1;
}

/** After a restore a version is used again, so the content counts too. */
export function isRowOf(write: Write, row: Row): boolean {
  const isSameKind = (write.type === "DELETED") === (row.type === "delete");
  return write.rv === row.resourceVersion && isSameKind && shows(row.object, write.snapshot.object);
}

export function writeOf(row: Row, { site }: Outcome): Write | undefined {
  const fitting = site.workload.writes.filter((write) => write.uid === row.uid && isRowOf(write, row));
  // An object may be deleted, restored, and deleted again at the same version.
  return fitting.findLast(({ time }) => time <= row.time + 3000) ?? fitting[0];
}

export function show(row: Row): string {
  const { sequence, type, inferred, resource, uid, resourceVersion } = row;
  return `#${sequence} ${inferred ? "inferred " : ""}${type} ${resource} ${keyOf(row)} ${uid} @${resourceVersion}`;
}

export function showWrite({ type, of, key, uid, rv }: Write): string {
  return `${type} ${of} ${key} ${uid} @${rv}`;
}
