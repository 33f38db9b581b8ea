import { ALL_TYPES, type ClosedGap, type Head, type Stop } from "@spoor/archive/head";
import type { OpenGap } from "@spoor/archive/open-gaps";
import { distinctScopes, joinGaps, mayHideChanges, type Outage } from "@spoor/core/changes/outage";
import { SILENCE_MS } from "@spoor/core/changes/record";
import type { ChangeFilter } from "@spoor/core/filter/filter";
import { isoTime } from "@spoor/core/general/clock";
import type { ClusterHistory } from "./cluster-history.ts";
import { shownGap } from "./reach.ts";
import { lastHeardAt, collectorStateOf } from "./collector-state.ts";
import { LEFT_BY_STOPS, stopsBehind } from "./stops.ts";

/** A stop, widened by the gaps that it has taken in. */
interface Interruption {
  stop: Stop;
  from: number;
  to: number;
  gaps: (ClosedGap | OpenGap)[];
}

/** Every stop of the collector, and the gaps that no stop accounts for. Each outage that touches the range is whole. */
export async function outagesOf(
  history: ClusterHistory,
  filter: ChangeFilter,
  now: number,
): Promise<Outage[]> {
  const { head, cluster } = history;
  const stops = await history.stops();
  const interruptions = new Map(
    stops.map((stop): [Stop, Interruption] => [stop, { stop, from: stop.from, to: stop.to, gaps: [] }]),
  );
  const gaps = await history.gaps(filter);
  const others = gaps.filter((gap) => {
    const causes = stopsBehind(gap, stops).map((stop) => interruptions.get(stop)!);
    for (const cause of causes) cause.gaps.push(gap);
    if (!("to" in gap) || !isAccountedFor(gap, causes)) return true;
    widen(causes, gap);
    return false;
  });
  const openGaps = gaps.filter((gap) => !("to" in gap));
  const { since = -Infinity, until = Infinity } = filter;
  return [
    ...[...interruptions.values()].map((one) => outageOf(one, head, openGaps)),
    ...joinGaps(others.map((gap) => shownGap(cluster, gap))),
    ...ongoingStop(head, now),
  ].filter(({ from, to }) => Date.parse(from) <= until && (to === null || Date.parse(to) >= since));
}

/** A gap that reaches far beyond its stops is an outage of its own as well. */
function isAccountedFor({ from, to }: ClosedGap, causes: Interruption[]): boolean {
  const [first, last] = [causes[0]?.stop, causes.at(-1)?.stop];
  return first !== undefined && first.from - from <= SILENCE_MS && to - last!.to <= SILENCE_MS;
}

/** The gaps of stops in quick succession are stored as one, although the collector was watching in between. */
function widen(causes: Interruption[], gap: ClosedGap): void {
  for (const [i, cause] of causes.entries()) {
    const earlier = causes[i - 1];
    if (!earlier) cause.from = Math.min(cause.from, gap.from);
    else if (cause.stop.afterTrouble) cause.from = Math.min(cause.from, earlier.stop.to);
  }
  const last = causes.at(-1)!;
  last.to = Math.max(last.to, gap.to);
}

function outageOf({ stop, from, to, gaps }: Interruption, head: Head, openGaps: OpenGap[]): Outage {
  const collector = stop.reason === "stopped" ? "stopped" : "silent";
  // Only a scope that is read again can tell whether its watch could be resumed.
  const unread = openGaps.filter((gap) => gap.reason === "failing" && gap.from <= stop.to + SILENCE_MS);
  const isStarting = head.report !== undefined && head.report.time < stop.to;
  const missing = [...gaps.filter(mayHideChanges), ...unread];
  return {
    cluster: head.cluster,
    from: isoTime(from),
    to: isoTime(to),
    reason: LEFT_BY_STOPS.find((reason) => gaps.some((gap) => gap.reason === reason)) ?? collector,
    collector,
    mayHaveMissed: missing.length > 0 || isStarting,
    scopes: distinctScopes(missing.length > 0 ? missing : gaps),
  };
}

function ongoingStop(head: Head, now: number): Outage[] {
  const state = collectorStateOf(head, now);
  if (state !== "stopped" && state !== "silent") return [];
  return [
    {
      cluster: head.cluster,
      // A wrong clock may have dated the shutdown in the future.
      from: isoTime(Math.min(lastHeardAt(head), now)),
      to: null,
      reason: state,
      collector: state,
      mayHaveMissed: true,
      scopes: [{ type: ALL_TYPES }],
    },
  ];
}
