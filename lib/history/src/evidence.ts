import { attribute } from "@spoor/core/attribution/attribute";
import { describeRule } from "@spoor/core/attribution/rules";
import { earliest, LOOK_BACK_MS, NEAR_MS, type Subject } from "@spoor/core/attribution/subject";
import { EvidenceIndex } from "@spoor/core/attribution/evidence-index";
import type { Actor, Change } from "@spoor/core/changes/change";
import { isoTime } from "@spoor/core/general/clock";
import type { Evidence } from "@spoor/core/evidence/evidence";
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

export function writeOf(evidence: Evidence): Write {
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
