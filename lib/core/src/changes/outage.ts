import type { Gap } from "./change.ts";

export type GapScope = Pick<Gap, "type" | "namespace">;

/** One stretch when a cluster was not recorded as usual, however many gaps it left. */
export interface Outage {
  cluster: string;
  from: string;
  /** `null` while it lasts. */
  to: string | null;
  /** The reason of its gaps. If it left none, the same as `collector`. */
  reason: string;
  /** Set if no collector was heard from: it had been shut down, or it fell silent. */
  collector?: "stopped" | "silent";
  /** False only if every change in that time is known to be in the record. */
  mayHaveMissed: boolean;
  /** Where it left gaps. The type `*` stands for all. */
  scopes: GapScope[];
}

/** A catch-up is the only gap that loses nothing. */
export function mayHideChanges({ reason }: Pick<Gap, "reason">): boolean {
  return reason !== "late";
}

/** One outage leaves a gap in each of some sixty types. This joins those that overlap and have one reason. */
export function joinGaps(gaps: readonly Gap[]): Outage[] {
  const outages: Outage[] = [];
  const latest = new Map<string, Outage>();
  for (const gap of gaps.toSorted((a, b) => Date.parse(a.from) - Date.parse(b.from))) {
    const { cluster, reason, from, to } = gap;
    // A scope that is forbidden for good must not swallow the outages that have ended.
    const key = JSON.stringify([cluster, reason, to === null]);
    let outage = latest.get(key);
    if (!outage || (outage.to !== null && outage.to < from)) {
      outage = { cluster, from, to, reason, mayHaveMissed: mayHideChanges(gap), scopes: [] };
      latest.set(key, outage);
      outages.push(outage);
    }
    if (to !== null && to > outage.to!) outage.to = to;
    outage.scopes.push(gap);
  }
  return outages.map((outage) => ({ ...outage, scopes: distinctScopes(outage.scopes) }));
}

/** In order of name. */
export function distinctScopes(gaps: readonly GapScope[]): GapScope[] {
  const scopes = new Map(
    gaps.map(({ type, namespace }) => [
      `${type} ${namespace ?? ""}`,
      { type, ...(namespace !== undefined && { namespace }) },
    ]),
  );
  return [...scopes].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, scope]) => scope);
}
