/** Alerts about Spoor itself. Each trouble is announced once when it begins, and once when it ends. */
import { createHash } from "node:crypto";
import { isoTime, SECOND } from "@spoor/core/clock";
import type { ClusterHistory } from "@spoor/history/cluster-history";
import type { Fleet } from "@spoor/history/fleet";
import { SILENCE_MS } from "@spoor/history/reach";
import type { RouteState } from "./route-state.ts";
import { filtersOf, type Route } from "./route.ts";

export interface Alert {
  id: string;
  kind: "silent" | "gap" | "destination" | "recovered";
  cluster?: string | undefined;
  text: string;
}

/** What has become of the routes that cannot deliver, by name. */
export type DeadRoutes = ReadonlyMap<string, string>;

interface Trouble extends Omit<Alert, "id"> {
  key: string;
  ending: string;
}

// After an outage, the lists of all types end within a few seconds.
const SETTLING_MS = 5 * SECOND;

/** All that is news, for one message, since one outage can silence a whole fleet. */
export async function newAlerts(
  route: Route,
  fleet: Fleet,
  state: RouteState,
  dead: DeadRoutes,
): Promise<{ alerts: Alert[]; advance(this: void, state: RouteState): void }> {
  const { match } = filtersOf(route, fleet);
  const troubles: Trouble[] = [...dead]
    .filter(([name]) => name !== route.name)
    .map(([name, reason]) => ({
      key: `route/${name}`,
      kind: "destination",
      text: `The route ${name} cannot deliver: ${reason}`,
      ending: `The route ${name} is no longer failing.`,
    }));
  const closed: Omit<Alert, "id">[] = [];
  const gapsThrough = new Map(state.gapsThrough);

  for (const history of fleet.matching(match)) {
    const { cluster, startedAt, asOf } = history.head;
    if (startedAt !== undefined && fleet.now - asOf > SILENCE_MS) {
      troubles.push({
        key: `silent/${cluster}`,
        kind: "silent",
        cluster,
        text: `${cluster} has sent nothing since ${isoTime(asOf)}.`,
        ending: `${cluster} is sending again.`,
      });
    }
    const gaps = (await history.gaps(match)).filter(({ reason }) => reason !== "late");
    for (const [reason, scopes] of byReason(gaps.filter((gap) => !("to" in gap)))) {
      const ending = `${cluster} no longer has an open gap (${reason}).`;
      troubles.push({
        key: `gap/${reason}/${cluster}`,
        kind: "gap",
        cluster,
        text: `${cluster} is not recording ${scopes} in full (${reason}).`,
        ending,
      });
    }
    const ended = gaps.filter((gap) => "to" in gap).filter(({ to }) => to > (gapsThrough.get(cluster) ?? 0));
    const latest = Math.max(...ended.map(({ to }) => to));
    if (ended.length === 0 || fleet.now - latest < SETTLING_MS) continue;
    gapsThrough.set(cluster, latest);
    const span = `between ${isoTime(Math.min(...ended.map(({ from }) => from)))} and ${isoTime(latest)}`;
    for (const [reason, scopes] of byReason(ended))
      closed.push({ kind: "gap", cluster, text: `${cluster} has a gap in ${scopes} ${span} (${reason}).` });
  }

  const current = new Map(troubles.map(({ key, ending }) => [key, ending]));
  const recovered = [...state.alerts]
    .filter(([key]) => !current.has(key))
    .map(([, text]) => ({ kind: "recovered" as const, text }));
  const alerts = [...troubles.filter(({ key }) => !state.alerts.has(key)), ...closed, ...recovered].map(
    (alert): Alert => ({
      id: `alert-${createHash("sha256").update(`${state.counter}/${alert.text}`).digest("hex").slice(0, 24)}`,
      kind: alert.kind,
      cluster: "cluster" in alert ? alert.cluster : undefined,
      text: alert.text,
    }),
  );
  return { alerts, advance: (next) => void Object.assign(next, { alerts: current, gapsThrough }) };
}

function byReason(gaps: Awaited<ReturnType<ClusterHistory["gaps"]>>): [reason: string, scopes: string][] {
  return [...new Set(gaps.map(({ reason }) => reason))].map((reason) => {
    const types = [...new Set(gaps.filter((gap) => gap.reason === reason).map(({ type }) => type))].sort();
    return [reason, types.length > 3 ? `${types.length} types` : types.join(", ")];
  });
}
