/**
 * Which replica may send. A lease passes between processes, so its end has to be a time of the wall clock. To misjudge
 * one costs a repeat at worst, since only one replica's save can succeed.
 */
import { MINUTE, SECOND } from "@spoor/core/general/clock";
import type { RouteState } from "./route-state.ts";

type Lease = NonNullable<RouteState["lease"]>;

/** Lets one lease cover several quick deliveries. */
const SPARE_MS = 5 * SECOND;
const TOLERATED_SKEW_MS = MINUTE;

export function newLease(owner: string, now: number, timeoutMs: number): Lease {
  return { owner, until: now + timeoutMs + SPARE_MS };
}

/** A lease that ends later than a new one would was dated by a wrong clock, and has no time left. */
export function timeLeftMs(lease: Lease | undefined, now: number, timeoutMs: number): number {
  const leftMs = lease ? lease.until - now : 0;
  return leftMs > timeoutMs + SPARE_MS + TOLERATED_SKEW_MS ? 0 : Math.max(0, leftMs);
}
