/** Notices that a cluster was rebuilt or restored, after which its versions start over. */
import type { Head, TypeState } from "@spoor/archive/head";
import { MINUTE } from "@spoor/core/general/clock";
import type { Logger } from "@spoor/core/general/logger";
import type { EventRecord, PageRecord, ProbeRecord } from "@spoor/core/changes/record";
import { compareVersions, NO_VERSION } from "@spoor/core/objects/resource-version";
import { highestSeen } from "./spans.ts";

/** How far the clocks of two collectors may differ. */
export const SKEW_MS = MINUTE;

// Enough to notice clusters that take turns, without letting the head grow.
const FORMER_UIDS = 4;

type WatchRecord = EventRecord | PageRecord | ProbeRecord;

/**
 * Follows the uid of `kube-system`. False for a record of an earlier cluster, whose versions mean nothing now.
 * Times alone cannot tell that: a delayed send or a replay may bring one long after the rebuild.
 */
export function applyIdentity(record: WatchRecord, head: Head, logger: Logger): boolean {
  const { cluster, identity } = head;
  const { clusterUid: uid, opened, time } = record;
  if (uid === undefined || uid === identity?.uid) return true;
  if (!identity) {
    head.identity = { uid, since: opened, former: [] };
    return true;
  }
  const isShared = identity.former.includes(uid);
  if (opened <= identity.since || (isShared && record.record !== "probe")) return false;

  const former = [identity.uid, ...identity.former.filter((other) => other !== uid)].slice(0, FORMER_UIDS);
  head.identity = { uid, since: opened, former, sharedAt: isShared ? time : identity.sharedAt };
  if (isShared)
    logger.error({ cluster }, "two clusters share this name; give each collector its own --cluster");
  else logger.warn({ cluster }, "the cluster was rebuilt");
  reset(Object.values(head.types), opened, head, isShared ? "shared name" : "rebuilt");
  return true;
}

export function applyProbe(probe: ProbeRecord, head: Head, type: TypeState, logger: Logger): void {
  const { cluster } = head;
  type.resource = probe.resource;
  if (compareVersions(probe.rv, highestSeen(type.spans)) < 0 && probe.opened > type.highAt + SKEW_MS) {
    logger.warn({ cluster, type: probe.type }, "versions went back: the cluster was rebuilt or restored");
    reset([type], probe.opened, head, "rebuilt");
  }
}

function reset(types: TypeState[], opened: number, head: Head, reason: string): void {
  // Whatever the old cluster has sent stays out, even if the new one came up within the skew.
  const lastOld = types.reduce((latest, { highAt }) => Math.max(latest, highAt), 0);
  const resetAt = Math.min(opened, Math.max(opened - SKEW_MS, lastOld + 1));
  for (const type of types) {
    type.resetAt = resetAt;
    type.resetSequence = head.sequence;
    type.spans = type.spans.map((span) => ({
      ...span,
      seen: NO_VERSION,
      complete: NO_VERSION,
      hole: span.completeAt === undefined ? undefined : { reason, sequence: head.sequence },
    }));
  }
}
