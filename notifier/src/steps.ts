import type { Fleet } from "@spoor/history/fleet";
import { type DeadRoutes, newAlerts } from "./alerts.ts";
import type { Step } from "./message.ts";
import type { RouteState } from "./route-state.ts";
import { filtersOf, type Route } from "./route.ts";
import { alertsMessage } from "./slack/messages.ts";
import { slackSteps } from "./slack/steps.ts";
import { alertEvent, webhookSteps } from "./webhook.ts";

/** All that a route has to do, given the archive and its own state. */
export async function* stepsFor(
  route: Route,
  fleet: Fleet,
  state: RouteState,
  dead: DeadRoutes,
): AsyncGenerator<Step> {
  yield { advance: (next) => passOverOthers(route, fleet, next) };
  const isSlack = route.destination.kind === "slack";
  if (route.sendsAlerts) {
    const { alerts, advance } = await newAlerts(route, fleet, state, dead);
    const messages = !isSlack
      ? alerts.map((alert) => alertEvent(alert, fleet.now))
      : alerts.length > 0
        ? [alertsMessage(alerts)]
        : [];
    for (const message of messages) yield { message: async () => message, advance() {} };
    yield { advance };
  }
  if (route.sendsChanges) yield* (isSlack ? slackSteps : webhookSteps)(route, fleet, state);
}

/** A route keeps up with what it leaves out too, or widening it would send all that has happened meanwhile. */
function passOverOthers(route: Route, fleet: Fleet, { sequences, gapsThrough }: RouteState): void {
  const followed = new Set(fleet.matching(filtersOf(route, fleet).match));
  for (const history of fleet.clusters) {
    const { cluster, sequence, asOf } = history.head;
    if (!route.sendsChanges || !followed.has(history)) sequences.set(cluster, sequence);
    if (!route.sendsAlerts || !followed.has(history)) gapsThrough.set(cluster, asOf);
  }
}
