import { namespaceOfRange } from "@spoor/core/changes/key-range";
import { SILENCE_MS } from "@spoor/core/changes/record";
import { HOUR } from "@spoor/core/general/clock";
import { ALL_TYPES, type ClosedGap, type Head } from "./head.ts";

export type OpenGap = Omit<ClosedGap, "to">;

/** The scopes that are not being recorded in full right now. */
export function openGapsOf(head: Head): OpenGap[] {
  const gaps: OpenGap[] = [];
  for (const [type, { spans }] of Object.entries(head.types)) {
    for (const span of spans) {
      if (!span.hole) continue;
      gaps.push({
        type,
        namespace: namespaceOfRange(span),
        from: span.completeAt ?? 0,
        reason: span.hole.reason,
      });
    }
  }
  for (const { type, namespace, since, state } of head.report?.troubles ?? []) {
    gaps.push({ type, namespace, from: since, reason: state });
  }
  const { sharedAt = -Infinity } = head.identity ?? {};
  if (head.asOf - sharedAt < SILENCE_MS)
    gaps.push({ type: ALL_TYPES, from: sharedAt, reason: "shared name" });
  return gaps;
}

/** Whether two clusters have lately been sending under this name. */
export function sharesName({ asOf, identity }: Head): boolean {
  return asOf - (identity?.sharedAt ?? -Infinity) < HOUR;
}
