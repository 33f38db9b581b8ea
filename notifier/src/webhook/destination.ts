import type { DestinationSettings } from "@spoor/core/config/destination";
import type { Fleet } from "@spoor/history/fleet";
import type { Destination } from "../destination.ts";
import type { RouteAction } from "../message.ts";
import { pendingIn } from "../pending.ts";
import { filtersOf, type RouteSettings } from "../route-settings.ts";
import type { RouteState } from "../route-state.ts";
import { alertEvent, changeEvent } from "./events.ts";
import { standardHeaders } from "./signature.ts";

export function webhookDestination(settings: DestinationSettings): Destination {
  return {
    ...settings,
    paceMs: 0,
    gathersBursts: false,
    dropsRepeats: true,
    remedy: "Check the webhook's URL, which must not redirect, and its secret",
    planChanges,
    previewChanges: async (route, _fleet, _filters, entries) =>
      entries.map((entry) => ({
        time: entry.time,
        build: async () => changeEvent(route, await entry.change()),
      })),
    changeMessage: (route, { hunks: _hunks, ...change }) => changeEvent(route, change),
    alertMessages: (alerts, now) => alerts.map((alert) => alertEvent(alert, now)),
    headersFor: (request) => ({
      "content-type": "application/cloudevents+json",
      ...standardHeaders(request, settings.signingKey),
    }),
  };
}

async function* planChanges(
  route: RouteSettings,
  fleet: Fleet,
  state: RouteState,
): AsyncGenerator<RouteAction> {
  const filters = filtersOf(route, fleet);
  for (const history of fleet.matching(filters.match)) {
    const { cluster } = history;
    const { entries, through } = await pendingIn(
      history,
      state.sequences.get(cluster) ?? 0,
      route,
      filters,
      fleet.now,
    );
    for (const entry of entries) {
      yield {
        message: async () => changeEvent(route, await entry.change()),
        advance: ({ sequences }) => sequences.set(cluster, entry.sequence),
      };
    }
    yield { advance: ({ sequences }) => sequences.set(cluster, through) };
  }
}
