import { SECOND } from "@spoor/core/general/clock";
import type { NotifyRoute } from "@spoor/core/config/config-types";
import { type ChangeFilter, type FilterInput, matches, parseFilter } from "@spoor/core/filter/filter";
import { parseDuration } from "@spoor/core/general/time";
import type { Entry } from "@spoor/history/entry";
import type { Fleet } from "@spoor/history/fleet";

export interface Route extends Pick<NotifyRoute, "name" | "match" | "exclude"> {
  destination: { kind: "slack" | "webhook"; url: string; secret?: string | undefined };
  windowMs: number;
  actorWaitMs: number;
  sendsChanges: boolean;
  sendsAlerts: boolean;
  /** The web UI's address, for links. */
  publicUrl: string | undefined;
}

const DEFAULT_WINDOW_MS = 10 * SECOND;
// An API server holds audit events for up to 30 s, and a processor for 10 s more.
const DEFAULT_ACTOR_WAIT_MS = 45 * SECOND;

export function routeOf(config: NotifyRoute, publicUrl: string | undefined): Route {
  const { name, match, exclude, slack, webhook, window, actorWait, alerts } = config;
  const ms = (duration: string | 0 | undefined, fallback: number): number =>
    duration === undefined ? fallback : parseDuration(String(duration));
  return {
    name,
    match,
    exclude,
    destination: webhook ? { kind: "webhook", ...webhook } : { kind: "slack", url: slack! },
    windowMs: webhook ? 0 : ms(window, DEFAULT_WINDOW_MS),
    actorWaitMs: ms(actorWait, DEFAULT_ACTOR_WAIT_MS),
    sendsChanges: alerts !== "only",
    sendsAlerts: Boolean(alerts),
    publicUrl: publicUrl?.replace(/\/+$/, ""),
  };
}

export interface RouteFilters {
  match: ChangeFilter;
  exclude: ChangeFilter | undefined;
}

/** Parsed anew for each look at the archive, since a custom kind's short name means something only once it is discovered. */
export function filtersOf(route: Route, fleet: Fleet): RouteFilters {
  const parse = (input: FilterInput): ChangeFilter =>
    parseFilter(input, {
      now: fleet.now,
      resources: input.kind === undefined ? [] : fleet.resources(),
      allowUnknownKinds: true,
    });
  const asksForStatus = route.match?.status !== undefined || route.match?.path !== undefined;
  const match = parse(asksForStatus ? route.match! : { ...route.match, status: "none" });
  // An empty `exclude` would match, and so leave out, everything.
  const exclude = route.exclude && Object.keys(route.exclude).length > 0 ? parse(route.exclude) : undefined;
  return { match: { ...match, type: (type) => type !== "baseline" && match.type(type) }, exclude };
}

export async function isWanted({ match, exclude }: RouteFilters, entry: Entry): Promise<boolean> {
  const change = await entry.change();
  return matches(match, change, entry.labels) && !(exclude && matches(exclude, change, entry.labels));
}

export function linkTo({ publicUrl }: Route, id: string): string | undefined {
  return publicUrl && `${publicUrl}/changes/${encodeURIComponent(id)}`;
}
