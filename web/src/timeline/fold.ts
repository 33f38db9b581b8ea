/** Which changes get a row of their own, and which fold under another. */
import type { Change } from "@spoor/core/changes/change";
import { isStatusPath } from "@spoor/core/paths/path";
import { leadActor } from "@spoor/core/render/actor";

export interface Group {
  change: Change;
  /** Latest first. */
  folded: Change[];
  /** What they are to `change`: its effects, effects of the same cause, or more changes to status alone. */
  relation: "follow-on" | "related" | "status";
}

/** So that a fleet where nothing but status changes still fills the screen, and is not read to its end. */
const MAX_STATUS_RUN = 50;

export function isStatusOnly({ fields }: Change): boolean {
  return fields.length > 0 && fields.every(({ path }) => isStatusPath(path));
}

/**
 * Takes and gives the latest first. A follow-on change folds under its cause. With `foldsNoise`, so do those whose
 * cause is not in the list, under the latest of them, and each run of changes to status.
 */
export function foldChanges(changes: readonly Change[], { foldsNoise }: { foldsNoise: boolean }): Group[] {
  // What a person did is never folded away.
  const isByPerson = (change: Change): boolean => leadActor(change).kind === "human";
  const causeOf = (change: Change): string | undefined => (isByPerson(change) ? undefined : change.cause?.id);
  const byCause = new Map<string, Group>();
  for (const change of changes)
    if (!causeOf(change)) byCause.set(change.id, { change, folded: [], relation: "follow-on" });
  const causes = new Set(changes.map(causeOf));

  const groups: Group[] = [];
  for (const change of changes) {
    const cause = causeOf(change);
    const last = groups.at(-1);
    if (cause) {
      const group: Group = { change, folded: [], relation: "related" };
      if (byCause.get(cause)?.folded.push(change)) continue;
      groups.push(group);
      if (foldsNoise) byCause.set(cause, group);
    } else if (!foldsNoise || !isStatusOnly(change) || isByPerson(change) || causes.has(change.id)) {
      groups.push(byCause.get(change.id)!);
    } else if (last?.relation === "status" && last.folded.length < MAX_STATUS_RUN) last.folded.push(change);
    else groups.push({ change, folded: [], relation: "status" });
  }
  return groups;
}
