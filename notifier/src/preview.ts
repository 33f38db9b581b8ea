/** What a route would have sent, had its destination always answered. */
import type { Entry } from "@spoor/history/entry";
import type { Fleet } from "@spoor/history/fleet";
import type { PreviewedMessage } from "./message.ts";
import { allPending } from "./pending.ts";
import { filtersOf } from "./route-settings.ts";
import type { Route } from "./route.ts";

export interface Preview {
  changes: number;
  /** In order. */
  messages: PreviewedMessage[];
}

export async function previewRoute(
  route: Route,
  fleet: Fleet,
  range: { since: string; until?: string | undefined },
): Promise<Preview> {
  if (!route.sendsChanges) return { changes: 0, messages: [] };
  const filters = filtersOf({ ...route, match: { ...route.match, ...range } }, fleet);
  const starts = new Map<string, number>();
  for (const history of fleet.matching(filters.match)) {
    const files = await history.files(({ maxTime }) => maxTime >= filters.match.since!);
    starts.set(
      history.cluster,
      files.reduce((start, { first }) => Math.min(start, first - 1), history.head.sequence),
    );
  }
  const entries: Entry[] = [];
  for await (const pending of allPending({ ...route, actorWaitMs: -Infinity }, fleet, starts, filters))
    entries.push(...pending.entries);
  entries.sort((a, b) => a.time - b.time);
  const messages = await route.destination.previewChanges(route, fleet, filters, entries);
  return { changes: entries.length, messages };
}
