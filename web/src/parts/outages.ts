import type { Gap } from "@spoor/core/changes/change";
import type { Range } from "./time-format.ts";

/** An open outage ends at infinity. */
export interface Outage extends Range {
  cluster: string;
  reason: string;
  scopes: string[];
}

export function scopeName({ type, namespace }: Pick<Gap, "type" | "namespace">): string {
  return namespace ? `${type} in ${namespace}` : type;
}

/** One outage leaves a gap in each of some sixty types. This joins those that overlap and have one reason. */
export function outagesOf(gaps: readonly Gap[]): Outage[] {
  const outages: Outage[] = [];
  const latest = new Map<string, Outage>();
  for (const gap of gaps.toSorted((a, b) => Date.parse(a.from) - Date.parse(b.from))) {
    const { cluster, reason } = gap;
    const [from, to] = [Date.parse(gap.from), gap.to === null ? Infinity : Date.parse(gap.to)];
    const key = JSON.stringify([cluster, reason, gap.to === null]);
    let outage = latest.get(key);
    if (!outage || outage.to < from) {
      outage = { cluster, reason, from, to, scopes: [] };
      latest.set(key, outage);
      outages.push(outage);
    }
    outage.to = Math.max(outage.to, to);
    if (!outage.scopes.includes(scopeName(gap))) outage.scopes.push(scopeName(gap));
  }
  return outages;
}
