import type { Head } from "@spoor/archive/head";
import { SILENCE_MS } from "@spoor/core/changes/record";
import { MINUTE } from "@spoor/core/general/clock";

export const COLLECTOR_STATES = ["recording", "stopped", "silent", "unknown", "imported"] as const;
export type CollectorState = (typeof COLLECTOR_STATES)[number];

/** How far the reader's clock and a cluster's may differ before one of them is taken for wrong. */
const TOLERATED_SKEW_MS = MINUTE;

/** Whether a cluster is being recorded. A record that ends in the future cannot show that its collector is alive. */
export function collectorStateOf(head: Head, now: number): CollectorState {
  if (head.startedAt === undefined) return "imported";
  if (head.stoppedAt !== undefined) return "stopped";
  if (endsInFuture(head, now)) return "unknown";
  return now - head.asOf > SILENCE_MS ? "silent" : "recording";
}

export function endsInFuture({ asOf }: Head, now: number): boolean {
  return asOf > now + TOLERATED_SKEW_MS;
}

/** When a collector was last heard from. An import may have moved `asOf` since a shutdown. */
export function lastHeardAt({ stoppedAt, asOf }: Head): number {
  return stoppedAt ?? asOf;
}
