/** Notices that a cluster was rebuilt or restored, after which its versions start over. */
import type { TypeState } from "@spoor/archive/head";
import type { ClusterWriter } from "@spoor/archive/writer";
import { MINUTE } from "@spoor/core/general/clock";
import type { Logger } from "@spoor/core/general/logger";
import type { EventRecord, PageRecord, ProbeRecord } from "@spoor/core/changes/record";
import { compareVersions, NO_VERSION } from "@spoor/core/objects/resource-version";
import { highestSeen } from "@spoor/archive/spans";

/** How far the clocks of two collectors may differ. */
export const SKEW_MS = MINUTE;

// Enough to notice clusters that take turns, without letting the head grow.
const FORMER_UIDS = 4;

type WatchRecord = EventRecord | PageRecord | ProbeRecord;

/**
 * Follows the uid of `kube-system`. False for a record of an earlier cluster, whose versions mean nothing now.
 * Times alone cannot tell that: a delayed send or a replay may bring one long after the rebuild.
 */
export function applyIdentity(record: WatchRecord, writer: ClusterWriter, logger: Logger): boolean {
  const { cluster, identity, types } = writer.head;
  const { clusterUid: uid, opened, time } = record;
  if (uid === undefined || uid === identity?.uid) return true;
  if (!identity) {
    writer.setState({ identity: { uid, since: opened, former: [] } });
    return true;
  }
  const isShared = identity.former.includes(uid);
  if (opened <= identity.since || (isShared && record.record !== "probe")) return false;

  const former = [identity.uid, ...identity.former.filter((other) => other !== uid)].slice(0, FORMER_UIDS);
  writer.setState({
    identity: { uid, since: opened, former, sharedAt: isShared ? time : identity.sharedAt },
  });
  if (isShared)
    logger.error({ cluster }, "two clusters share this name; give each collector its own --cluster");
  else logger.warn({ cluster }, "the cluster was rebuilt");
  reset(Object.entries(types), opened, writer, isShared ? "shared name" : "rebuilt");
  return true;
}

export function applyProbe(probe: ProbeRecord, writer: ClusterWriter, type: TypeState, logger: Logger): void {
  const { cluster } = writer.head;
  type = { ...type, resource: probe.resource };
  writer.setType(probe.type, type);
  if (compareVersions(probe.rv, highestSeen(type.spans)) < 0 && probe.opened > type.highAt + SKEW_MS) {
    logger.warn({ cluster, type: probe.type }, "versions went back: the cluster was rebuilt or restored");
    reset([[probe.type, type]], probe.opened, writer, "rebuilt");
  }
}

function reset(types: [string, TypeState][], opened: number, writer: ClusterWriter, reason: string): void {
  // Whatever the old cluster has sent stays out, even if the new one came up within the skew.
  const lastOld = types.reduce((latest, [, { highAt }]) => Math.max(latest, highAt), 0);
  const resetAt = Math.min(opened, Math.max(opened - SKEW_MS, lastOld + 1));
  const { sequence } = writer.head;
  for (const [name, type] of types) {
    const spans = type.spans.map((span) => ({
      ...span,
      seen: NO_VERSION,
      complete: NO_VERSION,
      hole: span.completeAt === undefined ? undefined : { reason, sequence },
    }));
    writer.setType(name, { ...type, spans, resetAt, resetSequence: sequence });
  }
}
