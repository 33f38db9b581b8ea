/** A filter on who made a change cannot judge one that has no known user. Answers count those, and say so. */
import type { Actor } from "@spoor/core/changes/change";
import type { ChangeFilter } from "@spoor/core/filter/filter";

/** A filter on the grade is not one of these: every change has a grade. */
export function asksWho({ input }: ChangeFilter): boolean {
  return input.actor !== undefined || String(input.humans) === "true";
}

export function hasNoUser(actor: Actor, requestedBy?: Actor): boolean {
  return [actor, requestedBy].every((one) => !one?.user && !one?.candidates);
}

/** Passes the changes that have no user and meet all the rest of the filter. Nobody made a baseline. */
export function withoutUserFilter(filter: ChangeFilter): ChangeFilter {
  return { ...filter, actor: hasNoUser, type: (type) => type !== "baseline" && filter.type(type) };
}
