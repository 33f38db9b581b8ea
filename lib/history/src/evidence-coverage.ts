/** What evidence adds to coverage: which sources are heard from, and the writes that no watch saw. */
import { ALL_TYPES } from "@spoor/archive/head";
import { mayHideChanges } from "@spoor/core/changes/outage";
import { isoTime } from "@spoor/core/general/clock";
import { Effect, type Evidence } from "@spoor/core/evidence/evidence";
import type { ChangeFilter } from "@spoor/core/filter/filter";
import type { ClusterHistory } from "./cluster-history.ts";
import { type Write, writeOf } from "./evidence.ts";

export interface EvidenceSource {
  source: string;
  /** `imported` when no collector reports on it, and `stopped` while its collector is not heard from. */
  state: "receiving" | "waiting" | "silent" | "stopped" | "imported";
  /** When it last showed a write, or a dry run. */
  lastAt?: string | undefined;
}

const MAX_WRITES = 1000;

/** The writes that evidence shows while their objects were not watched, newest first. Many left no change behind. */
export async function writesInGaps(history: ClusterHistory, filter: ChangeFilter): Promise<Write[]> {
  if (!history.head.evidenceAt) return [];
  const { since = 0, until = Infinity } = filter;
  const gaps = (await history.gaps(filter))
    .map((gap) => ({
      ...gap,
      from: Math.max(gap.from, since),
      to: Math.min("to" in gap ? gap.to : Infinity, until),
    }))
    .filter((gap) => mayHideChanges(gap) && gap.from <= gap.to)
    .sort((a, b) => b.to - a.to);
  const writes: Evidence[] = [];
  // One outage is a gap in every type, and its evidence is read once.
  while (gaps.length > 0 && writes.length < MAX_WRITES) {
    const outage = [gaps.shift()!];
    let { from } = outage[0]!;
    while (gaps[0] && gaps[0].to >= from) from = Math.min(from, outage[outage.push(gaps.shift()!) - 1]!.from);
    for (const one of await history.evidence({ from, to: outage[0]!.to }, filter)) {
      const isMissed = outage.some(
        (gap) =>
          (gap.type === ALL_TYPES || gap.type === one.resource) &&
          (gap.namespace ?? one.namespace) === one.namespace &&
          one.ended >= gap.from &&
          one.began <= gap.to,
      );
      if (isMissed && one.effect !== Effect.refused) writes.push(one);
    }
  }
  return writes
    .sort((a, b) => b.began - a.began)
    .slice(0, MAX_WRITES)
    .map(writeOf);
}

export function sourcesOf({ head }: ClusterHistory, isHeard: boolean): EvidenceSource[] {
  const reported = (head.report?.evidence ?? []).map(({ source, lastAt, silent }): EvidenceSource => {
    const latest = Math.max(lastAt ?? 0, head.evidenceAt?.[source.split("-")[0]!] ?? 0);
    const state = !isHeard ? "stopped" : silent ? "silent" : latest > 0 ? "receiving" : "waiting";
    return { source, state, lastAt: latest > 0 ? isoTime(latest) : undefined };
  });
  const others = Object.entries(head.evidenceAt ?? {})
    .filter(([kind]) => !reported.some(({ source }) => source.startsWith(kind)))
    .map(([source, lastAt]): EvidenceSource => ({ source, state: "imported", lastAt: isoTime(lastAt) }));
  return [...reported, ...others];
}
