/** What the archive's evidence says, beside the actors that were drawn from it. */
import { attribute } from "@spoor/core/attribution/attribute";
import { describeRule } from "@spoor/core/attribution/rules";
import { earliest, LOOK_BACK_MS, NEAR_MS, type Subject } from "@spoor/core/attribution/subject";
import { EvidenceIndex } from "@spoor/core/attribution/evidence-index";
import type { Actor, Change } from "@spoor/core/change";
import { isoTime } from "@spoor/core/clock";
import { Effect, type Evidence } from "@spoor/core/evidence/evidence";
import type { ChangeFilter } from "@spoor/core/filter";
import type { ClusterHistory } from "./cluster-history.ts";
import type { Entry } from "./entry.ts";

/** One request, as its evidence shows it. */
export interface Write extends Pick<
  Actor,
  "as" | "session" | "auditId" | "sourceAddress" | "userAgent" | "manager"
> {
  source: string;
  time: string;
  user: string;
  verb: string;
  /** The resource type, such as `deployments.apps`. */
  type: string;
  subresource?: string | undefined;
  namespace?: string | undefined;
  name?: string | undefined;
}

export interface ShownEvidence extends Write {
  rule: string;
  /** The rule, in words. */
  reason: string;
}

export interface EvidenceSource {
  source: string;
  /** `imported` when no collector reports on it. */
  state: "receiving" | "waiting" | "silent" | "imported";
  /** When it last showed a write, or a dry run. */
  lastAt?: string | undefined;
}

/** The evidence that decided a change's actor. */
export async function evidenceFor(
  history: ClusterHistory,
  entry: Entry,
  change: Change,
): Promise<ShownEvidence[]> {
  if (!change.actor.source) return [];
  const times = { time: entry.time, notBefore: change.notBefore ? Date.parse(change.notBefore) : 0 };
  const found = await history.evidence({
    from: earliest(times) - NEAR_MS,
    to: times.time + NEAR_MS,
    isWanted: (name) => name === change.name || name === "",
  });
  const own = found.filter(
    ({ resource, namespace }) => resource === entry.text("resource") && namespace === entry.text("namespace"),
  );
  const before = await entry.previous();
  const previous = before && before.time >= earliest(times) - LOOK_BACK_MS ? before : undefined;
  const subject: Subject = {
    ...change,
    ...times,
    previous: previous && { resourceVersion: previous.text("resourceVersion"), time: previous.time },
    object: await entry.object(),
    before: await previous?.object(),
    manager: (JSON.parse(entry.text("actor")) as Actor).manager,
  };
  const candidates = [change.name, ""].flatMap((name) =>
    new EvidenceIndex(own.filter((one) => one.name === name)).candidatesFor(subject),
  );
  // Only the evidence is wanted here. Whether its user is a machine was settled when it was joined.
  const { fits } = attribute(subject, candidates, () => false);
  return fits.map(({ evidence, rule }) => ({ ...writeOf(evidence), rule, reason: describeRule(rule) }));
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
    .filter(({ reason, from, to }) => reason !== "late" && from <= to)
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
          gap.type === one.resource &&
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

export function sourcesOf({ head }: ClusterHistory): EvidenceSource[] {
  const reported = (head.report?.evidence ?? []).map(({ source, lastAt, silent }): EvidenceSource => {
    const latest = Math.max(lastAt ?? 0, head.evidenceAt?.[source.split("-")[0]!] ?? 0);
    const state = silent ? "silent" : latest > 0 ? "receiving" : "waiting";
    return { source, state, lastAt: latest > 0 ? isoTime(latest) : undefined };
  });
  const others = Object.entries(head.evidenceAt ?? {})
    .filter(([kind]) => !reported.some(({ source }) => source.startsWith(kind)))
    .map(([source, lastAt]): EvidenceSource => ({ source, state: "imported", lastAt: isoTime(lastAt) }));
  return [...reported, ...others];
}

function writeOf(evidence: Evidence): Write {
  const { source, user, verb, resource } = evidence;
  const given = (field: keyof Evidence): string | undefined => String(evidence[field]) || undefined;
  return {
    source,
    time: isoTime(evidence.began),
    user,
    as: given("as"),
    session: given("session"),
    verb,
    type: resource,
    subresource: given("subresource"),
    namespace: given("namespace"),
    name: given("name"),
    auditId: given("auditId"),
    sourceAddress: given("address"),
    userAgent: given("userAgent"),
    manager: given("manager"),
  };
}
