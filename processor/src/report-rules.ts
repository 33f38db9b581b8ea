/** What a collector's report means for the gaps. */
import type { ClusterWriter } from "@spoor/archive/writer";
import { namespaceOfRange } from "@spoor/core/changes/key-range";
import type { ReportRecord, ScopeStatus } from "@spoor/core/changes/record";
import { spanAt } from "@spoor/archive/spans";

export function applyReport(report: ReportRecord, writer: ClusterWriter): void {
  const { head } = writer;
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
    if (listedAt > since) writer.addGap({ type, namespace, from: since, to: listedAt, reason: state });
  }
  const watching = report.scopes
    .filter((scope) => !isTroubled(scope))
    .map(({ type, namespace }) => ({ type, namespace }));
  writer.setState({
    report: { ...head.report, time: report.time, watching, troubles, evidence: report.evidence },
  });
  closeAbandonedHoles(report, writer);
}

/** No list will come for a type that is no longer watched, so its gap would stay open for ever. */
function closeAbandonedHoles({ scopes, time }: ReportRecord, writer: ClusterWriter): void {
  const reported = new Set(scopes.map(({ type }) => type));
  for (const [type, state] of Object.entries(writer.head.types)) {
    if (reported.has(type)) continue;
    const spans = state.spans.map((span) => {
      const { hole, completeAt = time } = span;
      if (!hole || completeAt > time) return span;
      writer.addGap({
        type,
        namespace: namespaceOfRange(span),
        from: completeAt,
        to: time,
        reason: hole.reason,
      });
      return { ...span, hole: undefined };
    });
    writer.setType(type, { ...state, spans });
  }
}

function isTroubled({ state }: ScopeStatus): boolean {
  return state === "forbidden" || state === "failing";
}
