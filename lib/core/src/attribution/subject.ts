import type { ChangeType, FieldChange } from "../changes/change.ts";
import { MINUTE } from "../general/clock.ts";
import type { KubeObject } from "../objects/object.ts";

/** Where a change stands among its object's revisions, and in time. Enough to look up its evidence. */
export interface Moment {
  type: ChangeType;
  inferred: boolean;
  uid: string;
  resourceVersion: string;
  time: number;
  /** Zero unless `time` is only an upper bound. */
  notBefore: number;
  /** The object's change before this one, if that was at most `LOOK_BACK_MS` earlier. */
  previous?: { resourceVersion: string; time: number } | undefined;
}

/** A change whose actor is sought. */
export interface Subject extends Moment {
  /** After the change; for a delete, as it last was. */
  object: KubeObject;
  /** Given along with `previous`. */
  before?: KubeObject | undefined;
  fields: readonly FieldChange[];
  /** The tool that managedFields name. */
  manager?: string | undefined;
}

/** The API server gives up on a request after a minute, so evidence further from a change is not about it. */
export const NEAR_MS = MINUTE;
export const LOOK_BACK_MS = 2 * NEAR_MS;

/** The earliest that it can have happened, but for the usual lag of a watch. */
export function earliest({ time, notBefore }: Pick<Moment, "time" | "notBefore">): number {
  return notBefore || time;
}

export function isNear(moment: Moment, { began, ended }: { began: number; ended: number }): boolean {
  return ended >= earliest(moment) - NEAR_MS && began <= moment.time + NEAR_MS;
}
