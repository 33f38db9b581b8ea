/** The rule for a dead letter that is replayed after later records have gone in. It fills an open gap, key by key. */
import type { Span } from "@spoor/archive/head";
import { updateSpans } from "@spoor/archive/spans";
import type { EventRecord, PageRecord } from "@spoor/core/changes/record";
import { compareVersions } from "@spoor/core/objects/resource-version";
import { type Effect, effectOf, type RuleContext } from "./watch.ts";

/**
 * The record is judged as if nothing had come since the gap opened. The usual rules leave alone each key that has
 * a later row, so such a key's missed revisions stay missing, and the gap is recorded even if it closes.
 */
export function effectOfLate(record: EventRecord | PageRecord, context: RuleContext): Effect {
  const isLate = ({ hole, seen }: Span): boolean =>
    hole !== undefined && compareVersions(record.rv, seen) <= 0;
  const { spans: actual } = context.type;
  const rewound = actual.map((span) => (isLate(span) ? { ...span, seen: span.complete } : span));
  const effect = effectOf(record, { ...context, type: { ...context.type, spans: rewound } });
  const sequence = context.head.sequence + effect.drafts.length;
  const spans = actual
    .filter(isLate)
    .reduce(
      (all, { from, to, seen, hole, lens }) =>
        updateSpans(all, { from, to }, (span) =>
          compareVersions(span.complete, hole!.through ?? seen) >= 0
            ? { ...span, lens, seen, complete: seen, hole: undefined }
            : { ...span, lens, seen, hole: { ...hole!, sequence } },
        ),
      effect.spans,
    );
  return { ...effect, spans };
}
