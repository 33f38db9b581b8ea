import { SECOND } from "@spoor/core/general/clock";
import { isJsonObject, type Json } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";

const RFC_3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)$/i;

/** `NaN` unless it is RFC 3339, or has `date`'s `+0100` for a zone. `Date.parse` alone would read a time without a zone as local. */
export function parseTimestamp(value: Json | undefined): number {
  return typeof value === "string" && RFC_3339.test(value) ? Date.parse(value) : Number.NaN;
}

/** The latest moment at which the object itself says that it was written. */
export function timeOfObject({ metadata, status }: KubeObject): number | undefined {
  // `deletionTimestamp` is when the grace period ends, so the deletion was asked for that much earlier.
  const grace = Number(metadata.deletionGracePeriodSeconds ?? 0) * SECOND;
  const times = [
    parseTimestamp(metadata.creationTimestamp),
    parseTimestamp(metadata.deletionTimestamp) - grace,
    ...timesIn(metadata.managedFields, ["time"]),
    ...timesIn(isJsonObject(status) ? status.conditions : undefined, [
      "lastTransitionTime",
      "lastUpdateTime",
    ]),
  ];
  const latest = times.reduce((found, time) => (time > found ? time : found), 0);
  return latest > 0 ? latest : undefined;
}

function timesIn(list: Json | undefined, fields: string[]): number[] {
  if (!Array.isArray(list)) return [];
  return list.filter(isJsonObject).flatMap((entry) => fields.map((field) => parseTimestamp(entry[field])));
}
