import { type Clock, MINUTE, SECOND } from "@spoor/core/general/clock";
import { compareVersions } from "@spoor/core/objects/resource-version";
import { type Recovery, recoveryOf } from "./api-error.ts";
import { backOffMs } from "@spoor/core/general/back-off";
import type { ClusterApi, Probe, Scope, WatchEvent } from "./cluster-api.ts";
import { LATE_MS, Lateness, type PauseDetector } from "./lateness.ts";
import { listPages, type RangePage, UnorderedListError } from "./list-pages.ts";

/** The first and the longest wait. Sixty types that retry every 15 s are four requests a second. */
const BACK_OFF_MS: Record<Recovery, [number, number]> = {
  relist: [100, MINUTE],
  retry: [250, 15 * SECOND],
  rediscover: [250, 5 * MINUTE],
  "await-rights": [5 * SECOND, 5 * MINUTE],
};
/** A watch that lasted this long worked, however it ended. */
const HEALTHY_WATCH_MS = 10 * SECOND;
const RELIST_RETRY_MS = 15 * MINUTE;

/** Where a watch can resume. */
export interface Position {
  rv: string;
  /** Whatever follows `rv` happened after this time. */
  time: number;
  clusterUid?: string;
}

export type TimedEvent = WatchEvent & { notBefore?: number };

export type WatchStep =
  | (Probe & { step: "probe"; opened: number; time: number })
  /** What was known no longer counts, and a list follows. If that list fails, this step comes again. */
  | { step: "reset" }
  /** The periodic list follows, at the version of the latest event or bookmark. */
  | { step: "recheck" }
  | (RangePage & { step: "page" })
  | { step: "watching" }
  | { step: "events"; events: TimedEvent[]; opened: number; time: number; currentAt: number }
  /** The loop backs off and tries again, unless the consumer leaves it. `failures` counts those in a row. */
  | { step: "failure"; error: unknown; recovery: Recovery; failures: number };

export interface FollowOptions {
  clock: Clock;
  signal: AbortSignal;
  /** Resumes from here if the server still can, and lists otherwise. */
  from?: Position;
  /** Lists again, at the watch's own version, after between this and twice as long. */
  recheckMs?: number;
  pauses?: PauseDetector;
}

/** Lists a scope and then watches it, through every failure, until the signal aborts. It reads only on demand. */
export async function* follow(
  api: ClusterApi,
  scope: Scope,
  options: FollowOptions,
): AsyncGenerator<WatchStep> {
  const { clock, signal, recheckMs = Infinity, pauses } = options;
  const nextRecheck = (): number => clock.now() + recheckMs * (1 + clock.random());
  let rv = options.from?.rv;
  let clusterUid = options.from?.clusterUid;
  let lateness = new Lateness(options.from?.time ?? clock.now());
  let recheckAt = nextRecheck();
  let whole = false;
  let failures = 0;

  /** A cluster that was rebuilt or restored gives old versions a new meaning. */
  function isSameHistory(probe: Probe, version: string): boolean {
    const isOtherCluster = clusterUid && probe.clusterUid && clusterUid !== probe.clusterUid;
    return !isOtherCluster && !(compareVersions(probe.rv, version) < 0);
  }

  async function* list(at?: string): AsyncGenerator<WatchStep> {
    for await (const page of listPages(api, scope, { at, whole, clock, signal })) {
      yield { step: "page", ...page };
      if (!page.last) continue;
      rv = page.rv;
      recheckAt = nextRecheck();
      if (at === undefined) lateness = new Lateness(page.opened);
    }
  }

  async function* recheck(at: string): AsyncGenerator<WatchStep> {
    recheckAt = clock.now() + RELIST_RETRY_MS;
    yield { step: "recheck" };
    try {
      yield* list(at);
    } catch (error) {
      // The watch may still resume from a version that is too old to list.
      if (recoveryOf(error) !== "relist") throw error;
    }
  }

  async function* watch(from: string, probed: { rv: string; opened: number }): AsyncGenerator<WatchStep> {
    const opened = clock.now();
    const batches = await api.watch(scope, from, signal);
    let time = clock.now();
    lateness.probed(probed.rv, time);
    // What was written while an answer was held up is late too, but only another probe can say where it ends.
    let isProbeStale = time - probed.opened > LATE_MS;
    try {
      yield { step: "watching" };
      let askedAt = clock.now();
      for await (const batch of batches) {
        const stalled = lateness.stalled(askedAt - time, clock.now() - askedAt);
        if (pauses?.pausedSince(time) || stalled || isProbeStale) {
          const probedAt = clock.now();
          const probe = await api.probe(scope, signal);
          // Another cluster's version cannot say how late these events are. They fall in the next list's gap.
          if (!isSameHistory(probe, rv ?? from)) return;
          lateness.probed(probe.rv, clock.now());
          isProbeStale = clock.now() - probedAt > LATE_MS;
        }
        time = clock.now();
        const events: TimedEvent[] = batch;
        for (const event of events) event.notBefore = lateness.received(event.rv, time);
        rv = events.at(-1)?.rv ?? rv;
        failures = 0;
        yield { step: "events", events, opened, time, currentAt: lateness.currentAt };
        askedAt = clock.now();
      }
    } finally {
      if (clock.now() - opened >= HEALTHY_WATCH_MS) failures = 0;
    }
    // A server that closes every watch at once must not be asked in a tight loop.
    if (rv === from && clock.now() - opened < SECOND) await clock.sleep(SECOND, signal);
  }

  while (!signal.aborted) {
    try {
      const opened = clock.now();
      const probe = await api.probe(scope, signal);
      if (rv !== undefined && !isSameHistory(probe, rv)) rv = undefined;
      clusterUid = probe.clusterUid ?? clusterUid;
      if (rv === undefined) yield { step: "reset" };
      yield { step: "probe", ...probe, opened, time: clock.now() };
      if (rv === undefined) yield* list();
      else if (clock.now() >= recheckAt) yield* recheck(rv);
      else yield* watch(rv, { rv: probe.rv, opened });
    } catch (error) {
      if (signal.aborted) return;
      const recovery = recoveryOf(error);
      if (recovery === "relist") rv = undefined;
      if (error instanceof UnorderedListError) whole = true;
      failures++;
      yield { step: "failure", error, recovery, failures };
      await clock.sleep(backOffMs(clock, failures, ...BACK_OFF_MS[recovery]), signal);
    }
  }
}
