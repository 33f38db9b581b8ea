/** Remembers dropped ignore rules. An edit that one of them hid shows up in the object's next diff, and is not its writer's. */
import { type Head, mapTypes } from "@spoor/archive/head";
import type { RecordingState } from "@spoor/archive/writer";
import { createIgnoreRules, type IgnoreRule, type IgnoreRules } from "@spoor/core/diff/ignore";

/** The head's memory of the rules, once these are in force. */
export function stateUnder(rules: readonly IgnoreRule[], head: Head): Partial<RecordingState> {
  const current = new Set(rules.map((rule) => JSON.stringify(rule)));
  const dropped = (head.ignored ?? []).filter(({ rule }) => !current.has(rule));
  const isAnyNew = dropped.some(({ through }) => through === undefined);
  const { types, beforeRebuild } = head;
  // The spans from before a rebuild come back if it is taken back.
  const states = [...Object.values(types), ...Object.values(beforeRebuild?.types ?? {})];
  // Once every type has been listed again, no row can lack an edit.
  const isNeeded = isAnyNew || states.some(({ spans }) => spans.some((span) => span.isBehindRules));
  const ignored = [
    ...(isNeeded ? dropped.map(({ rule, through = head.sequence }) => ({ rule, through })) : []),
    ...[...current].map((rule) => ({ rule })),
  ];
  const mark = (all: Head["types"]): Head["types"] =>
    isAnyNew
      ? mapTypes(all, (type) => ({
          ...type,
          spans: type.spans.map((span) => ({ ...span, isBehindRules: true })),
        }))
      : all;
  return {
    ignored: ignored.length > 0 ? ignored : undefined,
    types: mark(types),
    beforeRebuild: beforeRebuild && { ...beforeRebuild, types: mark(beforeRebuild.types) },
  };
}

/** Gives a function from a row's sequence to all the rules that have been in force since, if some are no longer. */
export function formerRules(head: Head): (sequence: number) => IgnoreRules | undefined {
  const { cluster } = head;
  const compiled = new Map<number, IgnoreRules>();
  return (sequence) => {
    const since = (head.ignored ?? []).filter(({ through = Infinity }) => through >= sequence);
    if (since.every(({ through }) => through === undefined)) return undefined;
    if (!compiled.has(since.length))
      compiled.set(
        since.length,
        createIgnoreRules(
          since.map(({ rule }) => JSON.parse(rule) as IgnoreRule),
          { cluster },
        ),
      );
    return compiled.get(since.length);
  };
}

/** Whether these rules hold all that the cluster's latest commit was made under. */
export function isRecordedWith(rules: readonly IgnoreRule[], { ignored = [] }: Head): boolean {
  const given = new Set(rules.map((rule) => JSON.stringify(rule)));
  return ignored.every(({ rule, through }) => through !== undefined || given.has(rule));
}
