/** Alerts about Spoor itself. Each trouble is announced once when it begins, and once when it ends. */
import { createHash } from "node:crypto";
import { isoTime, MINUTE, SECOND } from "@spoor/core/general/clock";
import type { ClusterHistory } from "@spoor/history/cluster-history";
import type { Fleet } from "@spoor/history/fleet";
import { lastHeardAt, collectorStateOf } from "@spoor/history/collector-state";
import { mayHideChanges } from "@spoor/core/changes/outage";
import { describeScopes } from "@spoor/core/render/coverage";
import { SILENCE_MS } from "@spoor/core/changes/record";
import type { RouteState } from "./route-state.ts";
import { filtersOf, type RouteSettings } from "./route-settings.ts";

export interface Alert {
  id: string;
  kind: "silent" | "gap" | "destination" | "recovered";
  cluster?: string | undefined;
  text: string;
}

/** What has become of the routes that cannot deliver, by name. */
export type DeadRoutes = ReadonlyMap<string, string>;

type News = Omit<Alert, "id">;
type Gaps = Awaited<ReturnType<ClusterHistory["gaps"]>>;

interface Trouble extends News {
  key: string;
  ending: string;
}

// After an outage, the lists of all types end within a few seconds.
const SETTLING_MS = 5 * SECOND;
const TOLERATED_SKEW_MS = 10 * MINUTE;

/** All that is news, for one message, since one outage can silence a whole fleet. */
export async function newAlerts(
  route: RouteSettings,
  fleet: Fleet,
  state: RouteState,
  dead: DeadRoutes,
): Promise<{ alerts: Alert[]; advance(this: void, state: RouteState): void }> {
  const { match } = filtersOf(route, fleet);
  const troubles = [...deadRoutes(route, dead), ...damagedHeads(fleet)];
  const news: News[] = [];
  const gapsThrough = new Map(state.gapsThrough);
  for (const history of fleet.matching(match)) {
    const { cluster } = history;
    const gaps = (await history.gaps(match)).filter(mayHideChanges);
    troubles.push(...silence(history, fleet.now), ...openGaps(cluster, gaps));

    // Times from a clock that was ahead would hide every gap until they have come.
    const horizon = fleet.now + TOLERATED_SKEW_MS;
    if ((gapsThrough.get(cluster) ?? 0) > horizon) gapsThrough.set(cluster, fleet.now - TOLERATED_SKEW_MS);
    const ended = gaps
      .filter((gap) => "to" in gap)
      .filter(({ to }) => to > (gapsThrough.get(cluster) ?? 0) && to <= horizon);
    const latest = Math.max(...ended.map(({ to }) => to));
    if (ended.length === 0 || fleet.now - latest < SETTLING_MS) continue;
    gapsThrough.set(cluster, latest);
    const span = `between ${isoTime(Math.min(...ended.map(({ from }) => from)))} and ${isoTime(latest)}`;
    for (const [reason, scopes] of byReason(ended))
      news.push({ kind: "gap", cluster, text: `${cluster} has a gap in ${scopes} ${span} (${reason}).` });
  }

  const current = new Map([...state.alerts].filter(([key]) => isOutOfSight(key, state, fleet)));
  const alertClusters = new Map([...state.alertClusters].filter(([key]) => current.has(key)));
  for (const { key, ending, cluster = null } of troubles) {
    current.set(key, ending);
    alertClusters.set(key, cluster);
  }
  for (const [key, text] of state.alerts) if (!current.has(key)) news.push({ kind: "recovered", text });

  const alerts = [...troubles.filter(({ key }) => !state.alerts.has(key)), ...news].map(
    ({ kind, cluster, text }): Alert => ({ id: idOf(state.alertRounds, text), kind, cluster, text }),
  );
  const alertRounds = state.alertRounds + Number(alerts.length > 0);
  return {
    alerts,
    advance: (next) => void Object.assign(next, { alerts: current, alertClusters, alertRounds, gapsThrough }),
  };
}

/** A cluster whose head cannot be read shows no trouble, but that does not mean that it has recovered. */
function isOutOfSight(key: string, { alertClusters, sequences }: RouteState, fleet: Fleet): boolean {
  const about = alertClusters.get(key);
  if (about === null || fleet.damage.length === 0) return false;
  // Version 0.1.0 did not store an alert's cluster, so such an alert may be about any that the route knows.
  const candidates = about === undefined ? [...sequences.keys()] : [about];
  return candidates.some((name) => !fleet.clusters.some(({ cluster }) => cluster === name));
}

function idOf(round: number, text: string): string {
  return `alert-${createHash("sha256").update(`${round} ${text}`).digest("hex").slice(0, 24)}`;
}

function deadRoutes(route: RouteSettings, dead: DeadRoutes): Trouble[] {
  return [...dead]
    .filter(([name]) => name !== route.name)
    .map(([name, reason]) => ({
      key: `route/${name}`,
      kind: "destination",
      text: `The route ${name} cannot deliver: ${reason}`,
      ending: `The route ${name} is no longer failing.`,
    }));
}

function damagedHeads({ damage }: Fleet): Trouble[] {
  return damage.map((problem) => ({
    key: `damage/${problem}`,
    kind: "gap",
    text: `${problem}. That cluster's changes are not being sent.`,
    ending: "A damaged head can be read again.",
  }));
}

function silence({ head, cluster }: ClusterHistory, now: number): Trouble[] {
  const state = collectorStateOf(head, now);
  // A shutdown is news only when it lasts, or each upgrade would raise an alarm.
  if (state === "imported" || now - lastHeardAt(head) <= SILENCE_MS) return [];
  const why = state === "stopped" ? ", when its collector was shut down" : "";
  const text = `${cluster} has sent nothing since ${isoTime(lastHeardAt(head))}${why}.`;
  return [
    { key: `silent/${cluster}`, kind: "silent", cluster, text, ending: `${cluster} is sending again.` },
  ];
}

function openGaps(cluster: string, gaps: Gaps): Trouble[] {
  return byReason(gaps.filter((gap) => !("to" in gap))).map(([reason, scopes]) => ({
    key: `gap/${reason}/${cluster}`,
    kind: "gap",
    cluster,
    text: `${cluster} is not recording ${scopes} in full (${reason}).`,
    ending: `${cluster} no longer has an open gap (${reason}).`,
  }));
}

function byReason(gaps: Gaps): [reason: string, scopes: string][] {
  return [...new Set(gaps.map(({ reason }) => reason))].map((reason) => {
    const types = gaps.filter((gap) => gap.reason === reason).map(({ type }) => ({ type }));
    return [reason, describeScopes(types)];
  });
}
