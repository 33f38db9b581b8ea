/** Which changes are noise. The CLI, the web UI and Slack each fold these away in their own form. */
import type { FilterInput } from "../filter/filter.ts";
import { areAllStatusPaths } from "../paths/path.ts";
import type { Change, FieldChange } from "./change.ts";

export type Noise = "status change" | "follow-on change";

type FilterKey = keyof FilterInput;

/** Only the keys that are set matter here, not their values. */
export type Search = Partial<Record<FilterKey, unknown>>;

/** Whoever searches with one of these keys is asking for that kind of change, so it is not noise to them. */
const ASKED_FOR_BY: Record<Noise, FilterKey[]> = {
  "status change": ["path", "text", "actor", "status"],
  "follow-on change": ["path", "text", "actor", "kind", "name", "labels", "grade", "type"],
};

/** Why a change may be folded in the answer to a search, or `undefined` if it must be shown. */
export function noiseOf(
  change: Pick<Change, "actor" | "requestedBy" | "cause" | "fields">,
  search: Search = {},
): Noise | undefined {
  if (!mayFold(change)) return undefined;
  const noise = isStatusOnly(change.fields) ? "status change" : change.cause && "follow-on change";
  return noise && ASKED_FOR_BY[noise].every((key) => search[key] === undefined) ? noise : undefined;
}

/** What a person did never folds, whatever it touched and whatever came before it. */
export function mayFold({ actor, requestedBy }: Pick<Change, "actor" | "requestedBy">): boolean {
  return actor.kind !== "human" && requestedBy?.kind !== "human";
}

export function isStatusOnly(fields: readonly Pick<FieldChange, "path">[]): boolean {
  return areAllStatusPaths(fields.map(({ path }) => path));
}
