/** Ties gaps to the stops of the collector that caused them. */
import type { ClosedGap, Stop } from "@spoor/archive/head";
import type { OpenGap } from "@spoor/archive/open-gaps";
import { SILENCE_MS } from "@spoor/core/changes/record";

/** The reasons of the gaps that a stop can leave, gravest first. */
export const LEFT_BY_STOPS = ["rebuilt", "records lost", "not watched", "late"];

/** A gap is closed by the collector that comes back, so it holds the end of each stop that caused it. */
export function stopsBehind(gap: ClosedGap | OpenGap, stops: readonly Stop[]): Stop[] {
  if (!LEFT_BY_STOPS.includes(gap.reason)) return [];
  const to = "to" in gap ? gap.to : Infinity;
  return stops.slice(firstEndingAfter(gap.from, stops), firstEndingAfter(to, stops));
}

/** Every answer asks this for every gap, and a year of restarts leaves thousands of both. */
function firstEndingAfter(time: number, stops: readonly Stop[]): number {
  let [low, high] = [0, stops.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (stops[middle]!.to > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * A gap is stored from its type's last bookmark, which on a quiet type is minutes before the stop. The type was still
 * watched in those minutes, unless there was trouble already, or records that were sent in them were lost.
 */
export function narrowedToStops(gap: ClosedGap, stops: readonly Stop[]): ClosedGap {
  const [first] = gap.reason === "records lost" ? [] : stopsBehind(gap, stops);
  // Each report brings a bookmark, so a gap that began earlier than that has a cause of its own.
  if (!first || first.afterTrouble || first.from - gap.from > SILENCE_MS) return gap;
  return { ...gap, from: Math.max(gap.from, first.from) };
}
