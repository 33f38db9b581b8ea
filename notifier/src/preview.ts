/** What a route would have sent, had its destination always answered. */
import type { Entry } from "@spoor/history/entry";
import type { Fleet } from "@spoor/history/fleet";
import type { Message } from "./message.ts";
import { allPending } from "./pending.ts";
import { stateAtHead } from "./route-state.ts";
import { filtersOf, type Route } from "./route.ts";
import { Window } from "./slack/steps.ts";
import { changeEvent } from "./webhook.ts";

export interface Preview {
  changes: number;
  /** In order. Each is built only when it is asked for. */
  messages: { time: number; build(this: void): Promise<Message> }[];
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
    const files = (await history.files()).filter(({ maxTime }) => maxTime >= filters.match.since!);
    starts.set(
      history.cluster,
      files.reduce((start, { first }) => Math.min(start, first - 1), history.head.sequence),
    );
  }
  const entries: Entry[] = [];
  for await (const pending of allPending({ ...route, actorWaitMs: -Infinity }, fleet, starts, filters))
    entries.push(...pending.entries);
  entries.sort((a, b) => a.time - b.time);
  if (route.destination.kind === "webhook") {
    return {
      changes: entries.length,
      messages: entries.map((entry) => ({
        time: entry.time,
        build: async () => changeEvent(route, await entry.change()),
      })),
    };
  }

  const messages: Preview["messages"] = [];
  const state = stateAtHead({ clusters: [] });
  async function send(window: Window, time: number): Promise<void> {
    for await (const { message, advance } of window.steps(route, filters, state, time)) {
      if (message) messages.push({ time, build: message });
      advance(state);
    }
  }
  for (let start = 0; start < entries.length;) {
    const closesAt = entries[start]!.time + route.windowMs;
    const window = new Window();
    for (let entry = entries[start]; entry && entry.time <= closesAt; entry = entries[++start]) {
      window.add({
        history: fleet.cluster(entry.history.cluster),
        entries: [entry],
        through: entry.sequence,
      });
    }
    await send(window, closesAt);
  }
  // The counts of fights that are still held back.
  await send(new Window(), fleet.now);
  return { changes: entries.length, messages };
}
