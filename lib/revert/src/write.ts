/** Checks a revert plan against the live cluster, and gives the one request that carries it out. */
import type { RevertPlan } from "@spoor/api/types";
import { applyFields } from "@spoor/core/diff/apply-fields";
import { cleanObject } from "@spoor/core/objects/clean";
import { diffObjects } from "@spoor/core/diff/diff";
import { equalJson } from "@spoor/core/general/equal";
import { SpoorError } from "@spoor/core/general/errors";
import { holdsFingerprint } from "@spoor/core/redaction/fingerprint";
import { BOOKKEEPING } from "@spoor/core/diff/ignore";
import {
  isJsonObject,
  type Json,
  type JsonObject,
  own,
  setOwn,
  stringifyJson,
} from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { parsePath, valueAt } from "@spoor/core/paths/path";

export interface Write {
  method: "POST" | "PATCH" | "DELETE";
  body: JsonObject;
}

export function writeFor(plan: RevertPlan, live: KubeObject | undefined): Write {
  const refuse = (reason: string, hint: string): SpoorError =>
    new SpoorError("conflict", `cannot revert ${plan.id}: ${reason}`, { hint });
  const place = plan.namespace ? ` -n ${plan.namespace}` : "";
  const seeLog = `\`spoor log ${plan.resource}/${plan.name}${place}\` shows what happened since.`;
  if (plan.action === "create") {
    if (live) throw refuse("an object of that name exists again", seeLog);
    return { method: "POST", body: plan.object! };
  }
  if (!live) throw refuse("the object no longer exists", seeLog);
  const { uid = "", resourceVersion = "" } = live.metadata;
  if (uid !== plan.uid) throw refuse("the object was deleted, and another has its name", seeLog);

  const changed =
    plan.action === "delete"
      ? changedSinceCreation(plan.object!, live)
      : plan.fields.filter((field) => !stillHolds(field, live)).map(({ path }) => path);
  if (changed.length > 0)
    throw refuse(
      `${changed.slice(0, 5).join(", ")} ${changed.length > 1 ? "have" : "has"} changed since`,
      `Revert the later change first. ${seeLog}`,
    );

  // The version makes the server refuse the write if anyone has written since these checks.
  if (plan.action === "delete")
    return {
      method: "DELETE",
      body: { preconditions: { uid, resourceVersion }, propagationPolicy: "Background" },
    };
  const patch = mergePatch(live, applyFields(live, plan.fields)) as JsonObject;
  return {
    method: "PATCH",
    body: { ...patch, metadata: { ...(patch.metadata as JsonObject), resourceVersion } },
  };
}

function stillHolds({ path, before }: RevertPlan["fields"][number], live: KubeObject): boolean {
  // An element that was removed from a list without keys has left its place to the next.
  if (before === undefined && typeof parsePath(path).at(-1) === "number") return true;
  return equalJson(before, valueAt(live, path));
}

/** Controllers add finalizers and annotations to a new object. A change to what its author wrote is another matter. */
function changedSinceCreation(created: KubeObject, live: KubeObject): string[] {
  return diffObjects(cleanObject(created), cleanObject(live), BOOKKEEPING)
    .filter(
      ({ path, before }) =>
        !(path.startsWith("metadata.") && before === undefined) &&
        !holdsFingerprint(stringifyJson(before ?? null)),
    )
    .map(({ path }) => path);
}

/** RFC 7386. It works on every kind, and names only what differs. */
function mergePatch(from: Json | undefined, to: Json): Json {
  if (!isJsonObject(from) || !isJsonObject(to)) return to;
  const patch: JsonObject = {};
  for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
    const [old, wanted] = [own(from, key), own(to, key)];
    if (!equalJson(old, wanted)) setOwn(patch, key, wanted === undefined ? null : mergePatch(old, wanted));
  }
  return patch;
}
