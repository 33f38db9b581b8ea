import type { ClosedGap, Head } from "@spoor/archive/head";
import { namespaceOfRange } from "@spoor/core/changes/key-range";
import type { ReportRecord, ScopeStatus } from "@spoor/core/changes/record";
import { spanAt } from "./spans.ts";

/** The pages of one list, or the events of one catching-up, make one gap. */
export function addGap(head: Head, gap: ClosedGap): void {
  const touching = head.gaps.findLast(
    ({ type, namespace, reason, from, to }) =>
      type === gap.type &&
      reason === gap.reason &&
      from <= gap.to &&
      gap.from <= to &&
      // A list of all namespaces has pages that lie within one, and pages that do not.
      (namespace === undefined || namespace === gap.namespace),
  );
  if (!touching) head.gaps.push(gap);
  else
    Object.assign(touching, { from: Math.min(touching.from, gap.from), to: Math.max(touching.to, gap.to) });
}

export function applyReport(report: ReportRecord, head: Head): void {
  if (report.time < (head.report?.time ?? 0)) return;
  const earlier = head.report?.troubles ?? [];
  const isSameScope = (a: { type: string; namespace?: string }, b: typeof a): boolean =>
    a.type === b.type && a.namespace === b.namespace;

  const troubles = report.scopes
    .filter(isTroubled)
    // A restarted collector does not know how long the trouble has lasted.
    .map((scope) => ({
      ...scope,
      since: earlier.find((old) => isSameScope(old, scope))?.since ?? scope.since,
    }));

  for (const old of earlier) {
    if (troubles.some((trouble) => isSameScope(trouble, old))) continue;
    const { type, namespace, since, state } = old;
    const spans = Object.hasOwn(head.types, type) ? head.types[type]?.spans : undefined;
    const listedAt = (spans && spanAt(spans, `${namespace ?? ""}/`).listedAt) ?? report.time;
    // Had the scope been listed before the trouble, its own records would say what was missed.
    if (listedAt > since) addGap(head, { type, namespace, from: since, to: listedAt, reason: state });
  }
  const watching = report.scopes
    .filter((scope) => !isTroubled(scope))
    .map(({ type, namespace }) => ({ type, namespace }));
  head.report = { ...head.report, time: report.time, watching, troubles, evidence: report.evidence };
  closeAbandonedHoles(report, head);
}

/** No list will come for a type that is no longer watched, so its gap would stay open for ever. */
function closeAbandonedHoles({ scopes, time }: ReportRecord, head: Head): void {
  const reported = new Set(scopes.map(({ type }) => type));
  for (const [type, { spans }] of Object.entries(head.types)) {
    if (reported.has(type)) continue;
    for (const span of spans) {
      const { hole, completeAt = time } = span;
      if (!hole || completeAt > time) continue;
      addGap(head, {
        type,
        namespace: namespaceOfRange(span),
        from: completeAt,
        to: time,
        reason: hole.reason,
      });
      span.hole = undefined;
    }
  }
}

function isTroubled({ state }: ScopeStatus): boolean {
  return state === "forbidden" || state === "failing";
}
