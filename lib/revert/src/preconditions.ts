/** Whether the live object is still as a plan needs it, so that a revert never undoes more than its one change. */
import type { RevertPlan } from "@spoor/api/types";
import { diffObjects } from "@spoor/core/diff/diff";
import { BOOKKEEPING, withoutIgnored } from "@spoor/core/diff/ignore";
import { equalJson } from "@spoor/core/general/equal";
import { SpoorError } from "@spoor/core/general/errors";
import type { Json } from "@spoor/core/general/json";
import { cleanObject } from "@spoor/core/objects/clean";
import type { KubeObject } from "@spoor/core/objects/object";
import { childOf, parsePath, valueAt } from "@spoor/core/paths/path";
import { mapChildren } from "@spoor/core/paths/path-pattern";
import { holdsFingerprint } from "@spoor/core/redaction/fingerprint";
import { hiddenPaths } from "@spoor/core/redaction/hidden-paths";
import { someOf } from "@spoor/core/render/some-of";
import { shiftedLists } from "./positions.ts";

export function refusal({ id }: RevertPlan, reason: string, hint?: string): SpoorError {
  return new SpoorError("conflict", `cannot revert ${id}: ${reason}`, { hint });
}

/** Throws for a plan that the history has ruled out already. */
export function checkPlan(
  plan: RevertPlan,
): asserts plan is RevertPlan & { action: "update" | "create" | "delete" } {
  if (plan.action === "none") throw refusal(plan, plan.refusal!);
}

export function checkPreconditions(plan: RevertPlan, live: KubeObject | undefined): void {
  const place = plan.namespace ? ` -n ${plan.namespace}` : "";
  const seeLog = `\`spoor log ${plan.resource}/${plan.name}${place}\` shows what happened since.`;
  if (plan.action === "create") {
    if (live) throw refusal(plan, "an object of that name exists again", seeLog);
    return;
  }
  if (!live) throw refusal(plan, "the object no longer exists", seeLog);
  if ((live.metadata.uid ?? "") !== plan.uid)
    throw refusal(plan, "the object was deleted, and another has its name", seeLog);
  if (plan.action === "delete" && live.metadata.deletionTimestamp)
    throw refusal(plan, "the object is already being deleted", seeLog);

  const changed =
    plan.action === "delete" ? changedSinceCreation(plan.object!, live) : changedSinceUpdate(plan, live);
  if (changed.length > 0) {
    const reason = `${someOf(changed, 5)} ${changed.length > 1 ? "have" : "has"} changed since`;
    throw refusal(plan, reason, `Revert the later change first. ${seeLog}`);
  }
  if (plan.action === "delete" && !areHiddenValuesKnown(plan, live)) {
    throw refusal(
      plan,
      "the object was written after its last recorded revision, so its redacted values may have changed since",
      "Try again once the collector has caught up. If you are sure, delete it with kubectl.",
    );
  }
}

function changedSinceUpdate({ fields, object }: RevertPlan, live: KubeObject): string[] {
  const changed = fields.filter((field) => !stillHolds(field, live)).map(({ path }) => path);
  return changed.length > 0 || !object
    ? changed
    : shiftedLists(fields, object, masked(live, object) as KubeObject);
}

function stillHolds({ path, before, after }: RevertPlan["fields"][number], live: KubeObject): boolean {
  // An element that was removed from a list without keys has left its place to the next. It must not come back twice.
  if (before === undefined && typeof parsePath(path).at(-1) === "number")
    return !equalJson(after, valueAt(live, path));
  return equalJson(before, valueAt(live, path));
}

/** Controllers add finalizers and annotations to a new object, which is no change to what its author wrote. */
function changedSinceCreation(created: KubeObject, live: KubeObject): string[] {
  return diffObjects(cleanObject(created), cleanObject(masked(live, created) as KubeObject), BOOKKEEPING)
    .filter(({ path, before }) => !(path.startsWith("metadata.") && before === undefined))
    .map(({ path }) => path);
}

/** A redacted value never equals the live one, so it takes that one's place, and is left to `areHiddenValuesKnown`. */
function masked(live: Json, recorded: Json | undefined): Json {
  if (typeof recorded === "string" && holdsFingerprint(recorded)) return recorded;
  return recorded === undefined
    ? live
    : mapChildren(live, (child, at) => masked(child, childOf(recorded, at)));
}

function areHiddenValuesKnown({ object, hiddenAsOf }: RevertPlan, { metadata }: KubeObject): boolean {
  // An older server gives no `hiddenAsOf`, and then only the first revision is known.
  const known = hiddenAsOf ?? { resourceVersion: object!.metadata.resourceVersion, generation: undefined };
  return (
    hiddenPaths(withoutIgnored(object!, BOOKKEEPING)).length === 0 ||
    metadata.resourceVersion === known.resourceVersion ||
    (known.generation !== undefined && metadata.generation === known.generation)
  );
}
