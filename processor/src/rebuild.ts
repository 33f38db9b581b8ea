/** Notices that a cluster was rebuilt or restored, after which its versions start over. */
import type { Head, TypeState } from "@spoor/archive/head";
import { MINUTE } from "@spoor/core/clock";
import type { Logger } from "@spoor/core/logger";
import type { ProbeRecord } from "@spoor/core/record";
import { compareVersions, NO_VERSION } from "@spoor/core/resource-version";
import { highestSeen } from "./spans.ts";

/** How far the clocks of two collectors may differ. */
export const SKEW_MS = MINUTE;

// Enough to notice clusters that take turns, without letting the head grow.
const FORMER_UIDS = 4;

export function applyProbe(probe: ProbeRecord, head: Head, type: TypeState, logger: Logger): void {
  const { cluster, identity } = head;
  const uid = probe.clusterUid;
  type.resource = probe.resource;

  if (uid !== undefined && !identity) head.identity = { uid, since: probe.opened, former: [] };
  else if (uid !== undefined && identity && uid !== identity.uid) {
    // A replay from before the rebuild.
    if (probe.opened <= identity.since) return;
    const isShared = identity.former.includes(uid);
    const former = [identity.uid, ...identity.former.filter((other) => other !== uid)].slice(0, FORMER_UIDS);
    head.identity = { uid, since: probe.opened, former, sharedAt: isShared ? probe.time : identity.sharedAt };
    if (isShared)
      logger.error({ cluster }, "two clusters share this name; give each collector its own --cluster");
    else logger.warn({ cluster }, "the cluster was rebuilt");
    reset(Object.values(head.types), probe, head, isShared ? "shared name" : "rebuilt");
    return;
  }

  if (compareVersions(probe.rv, highestSeen(type.spans)) < 0 && probe.opened > type.highAt + SKEW_MS) {
    logger.warn({ cluster, type: probe.type }, "versions went back: the cluster was rebuilt or restored");
    reset([type], probe, head, "rebuilt");
  }
}

function reset(types: TypeState[], probe: ProbeRecord, head: Head, reason: string): void {
  // Whatever the old cluster has sent stays out, even if the new one came up within the skew.
  const lastOld = types.reduce((latest, { highAt }) => Math.max(latest, highAt), 0);
  const resetAt = Math.min(probe.opened, Math.max(probe.opened - SKEW_MS, lastOld + 1));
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
