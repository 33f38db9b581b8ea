import type { Head } from "@spoor/archive/head";
import { HOUR, isoTime } from "@spoor/core/general/clock";
import type { FilterInput } from "@spoor/core/filter/filter";
import { namespaceOfRange } from "@spoor/core/changes/key-range";
import { type EvidenceSource, sourcesOf, writesInGaps } from "./evidence-coverage.ts";
import type { Write } from "./evidence.ts";
import type { Fleet } from "./fleet.ts";
import { type Reach, reachOf } from "./reach.ts";
import { SILENCE_MS } from "@spoor/core/changes/record";

export type CoverageQuery = Pick<FilterInput, "cluster" | "namespace" | "kind" | "since" | "until">;

export interface ScopeCoverage {
  type: string;
  /** Absent when the scope covers all namespaces. */
  namespace?: string;
  /** `watched`, `forbidden`, `failing`, `stopped` (its CRD is gone, or it is no longer asked for) or `imported`. */
  state: string;
  /** When it entered that state. */
  since?: string;
  /** Why it is forbidden or failing. */
  message?: string;
}

export interface ClusterCoverage {
  cluster: string;
  /** `silent` when its collector has missed a report. */
  state: "recording" | "silent" | "imported";
  /** The earliest and the latest time that the record covers. */
  from: string;
  asOf: string;
  /** Two clusters have lately been sending under this name. */
  sharesName: boolean;
  scopes: ScopeCoverage[];
  evidence: EvidenceSource[];
  /** What evidence shows inside the gaps: the latest thousand. */
  writesInGaps: Write[];
}

export interface Coverage extends Reach {
  clusters: ClusterCoverage[];
}

/** What was watched, when, and what was not. */
export async function describeCoverage(fleet: Fleet, query: CoverageQuery): Promise<Coverage> {
  const filter = fleet.filter(query);
  const reach = await reachOf(fleet, filter);
  const clusters = fleet.matching(filter).map(async (history): Promise<ClusterCoverage> => {
    const { cluster, startedAt, asOf, identity } = history.head;
    return {
      cluster,
      state: startedAt === undefined ? "imported" : fleet.now - asOf > SILENCE_MS ? "silent" : "recording",
      from: isoTime((await history.catalog()).expired?.time ?? Math.min(await history.firstTime(), asOf)),
      asOf: isoTime(asOf),
      sharesName: asOf - (identity?.sharedAt ?? -Infinity) < HOUR,
      scopes: scopesOf(history.head).filter((scope) => history.covers(scope, filter)),
      evidence: sourcesOf(history),
      writesInGaps: await writesInGaps(history, filter),
    };
  });
  return { clusters: await Promise.all(clusters), ...reach };
}

function scopesOf({ types, report }: Head): ScopeCoverage[] {
  const keyOf = ({ type, namespace }: Pick<ScopeCoverage, "type" | "namespace">): string =>
    `${type}/${namespace ?? ""}`;
  const watching = new Set(report?.watching.map(keyOf));
  const scopes = new Map<string, ScopeCoverage>();
  for (const [type, { spans }] of Object.entries(types)) {
    const listed = spans.filter(({ listedAt }) => listedAt !== undefined);
    if (listed.length === 0) scopes.set(keyOf({ type }), { type, state: "imported" });
    // While a list is under way, a scope of all namespaces is in several spans.
    const isWhole = listed.some((span) => namespaceOfRange(span) === undefined);
    for (const span of listed) {
      const scope = { type, namespace: isWhole ? undefined : namespaceOfRange(span) };
      const isWatched = !report || watching.has(keyOf(scope)) || span.completeAt! > report.time;
      const since = isoTime(isWatched ? span.listedAt! : span.completeAt!);
      scopes.set(keyOf(scope), { ...scope, state: isWatched ? "watched" : "stopped", since });
    }
  }
  for (const scope of report?.watching ?? [])
    if (!scopes.has(keyOf(scope))) scopes.set(keyOf(scope), { ...scope, state: "watched" });
  for (const trouble of report?.troubles ?? [])
    scopes.set(keyOf(trouble), { ...trouble, since: isoTime(trouble.since) });
  return [...scopes].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, scope]) => scope);
}
