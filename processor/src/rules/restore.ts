/** Notices that a type's versions have started over, as they do when a cluster is restored or rebuilt. */
import type { Head, TypeState } from "@spoor/archive/head";
import { highestSeen } from "@spoor/archive/spans";
import type { ProbeRecord } from "@spoor/core/changes/record";
import { SECOND } from "@spoor/core/general/clock";
import { compareVersions, NO_VERSION } from "@spoor/core/objects/resource-version";
import { areTimesInDoubt, SKEW_MS } from "./clock.ts";

/** How far two collectors' times may differ when each has checked its clock against the API server's. */
const CHECKED_SKEW_MS = 10 * SECOND;
/** No restore is over sooner, and machines that keep good time differ by far less. */
const SHORTEST_RESTORE_MS = SECOND;

/** If this new probe shows that the versions went back, gives the time from which requests met the new ones. */
export function restoredAt(probe: ProbeRecord, type: TypeState, head: Head, now: number): number | undefined {
  const { rewound, opened, run } = probe;
  // Each scope of the type, and each collector, tells of the same restore. Only the first one counts.
  if (rewound) return type.resetAt > rewound.after ? undefined : rewound.before;

  // A collector that has just started cannot know. But its probe is below a version that was seen before it was sent.
  const skewMs = run === undefined ? SKEW_MS : CHECKED_SKEW_MS;
  const isBelow = compareVersions(probe.rv, highestSeen(type.spans)) < 0 && opened > type.highAt + skewMs;
  // Without a run it may be a replay, which a wrong clock has dated after all that followed it.
  const isBelievable = run !== undefined || opened <= now + SKEW_MS;
  return isBelow && isBelievable && !areTimesInDoubt(head, now)
    ? fenceBefore(opened, [type], skewMs)
    : undefined;
}

/**
 * For a new probe that is below the versions seen, but too soon after them to prove a restore: it may be the slow
 * answer of a second collector whose clock is ahead. Nothing is taken back, but a gap is open until the next list.
 */
export function withDoubtOfRestore(probe: ProbeRecord, type: TypeState, sequence: number): TypeState {
  const isBelow = compareVersions(probe.rv, highestSeen(type.spans)) < 0;
  if (!isBelow || probe.run === undefined || probe.opened <= type.highAt + SHORTEST_RESTORE_MS) return type;
  const { spans } = startedOver(type, type.resetAt, { reason: "rebuilt", sequence });
  return {
    ...type,
    resetSequence: sequence,
    spans: spans.map((span, i) => ({ ...span, seen: type.spans[i]!.seen })),
  };
}

/** As early as another collector's clock may be behind, but after all that the old cluster has sent. */
export function fenceBefore(opened: number, types: readonly TypeState[], skewMs = SKEW_MS): number {
  const lastOld = types.reduce((latest, { highAt }) => Math.max(latest, highAt), 0);
  return Math.min(opened, Math.max(opened - skewMs, lastOld + 1));
}

/** The type with no version seen, and a gap open until its next list. Records opened before `at` are refused. */
export function startedOver(
  type: TypeState,
  at: number,
  hole: { reason: string; sequence: number },
): TypeState {
  const spans = type.spans.map((span) => ({
    ...span,
    seen: NO_VERSION,
    complete: NO_VERSION,
    hole: span.completeAt === undefined ? undefined : hole,
  }));
  return { ...type, spans, resetAt: at, resetSequence: hole.sequence };
}
