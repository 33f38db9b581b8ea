import { invertFields } from "@spoor/core/diff/apply-fields";
import type { Actor, FieldChange } from "@spoor/core/changes/change";
import { cleanObject } from "@spoor/core/objects/clean";
import { holdsFingerprint } from "@spoor/core/redaction/fingerprint";
import { isJsonObject, stringifyJson } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { isStatusPath, appendStep } from "@spoor/core/paths/path";
import { describeActor } from "@spoor/core/render/actor";
import { isStub } from "@spoor/core/objects/snapshot";
import type { Entry, ObjectRef } from "./entry.ts";
import type { Fleet } from "./fleet.ts";

/** How to undo one change. Whoever applies it checks the preconditions against the live cluster. */
export interface RevertPlan extends ObjectRef {
  id: string;
  /** The resource type, such as `deployments.apps`. */
  resource: string;
  /** The uid of `kube-system` in the recorded cluster, where it is known. */
  clusterUid?: string;
  /** The live object must have this uid; for `create`, none may exist. */
  uid: string;
  action: "update" | "create" | "delete" | "none";
  /** For `update`: each field must still hold its `before`, and is set to its `after`. */
  fields: FieldChange[];
  /** For `create`, the manifest. For `delete`, the object as it was created. */
  object?: KubeObject;
  /** Why the action is `none`. */
  refusal?: string;
  warnings: string[];
}

type Steps = Pick<RevertPlan, "action" | "fields" | "object" | "refusal">;

export async function planRevert(fleet: Fleet, id: string): Promise<RevertPlan> {
  const entry = await fleet.entry(id);
  const object = await entry.object();
  const change = await entry.change();
  const steps = await stepsOf(entry, change.fields);
  const warnings = [...keepersOf(object, change.actor)];
  if (change.inferred)
    warnings.push("The change was inferred after a gap, so it may hold several people's edits.");
  if (steps.action === "update" && !change.fields.every(isRevertible))
    warnings.push("Its changes to status and to metadata that the server sets are left alone.");
  if (steps.action === "create" && object.metadata.ownerReferences)
    warnings.push("It comes back without its owner references.");
  const clusterUid = fleet.cluster(change.cluster).head.identity?.uid;
  return {
    id: entry.id,
    ...entry.objectRef(),
    resource: entry.text("resource"),
    clusterUid,
    uid: change.uid,
    ...steps,
    warnings,
  };
}

async function stepsOf(entry: Entry, changed: FieldChange[]): Promise<Steps> {
  const refuse = (refusal: string): Steps => ({ action: "none", fields: [], refusal });
  const { before, after } = await entry.sides();
  if (entry.type === "baseline")
    return refuse("it is a baseline: the first sight of an object, not a change to it");
  if (entry.type === "create") return { action: "delete", fields: [], object: after };
  if ([before, after].some((side) => side && isStub(side)))
    return refuse("the object was too large to be recorded whole");
  if (changed.some(({ path }) => path === "metadata.deletionTimestamp")) {
    return refuse(
      "a deletion that has begun cannot be called off; once the object is gone, revert its delete",
    );
  }
  const fields = invertFields(changed.filter(isRevertible).flatMap(byEntry));
  const steps: Steps =
    entry.type === "delete"
      ? { action: "create", fields, object: cleanObject(before!) }
      : { action: "update", fields };
  if (holdsFingerprint(stringifyJson(steps)))
    return refuse("a value was redacted, so Spoor does not have it");
  if (steps.action === "update" && fields.length === 0)
    return refuse("it changed only status, which a controller reports");
  return steps;
}

function isRevertible({ path }: FieldChange): boolean {
  return !isStatusPath(path) && !path.startsWith("metadata.deletion");
}

/** The first label brings the whole mapping with it. Undoing it must leave the labels that came later. */
function byEntry(field: FieldChange): FieldChange[] {
  const { path, before, after } = field;
  const side = before === undefined ? "after" : after === undefined ? "before" : undefined;
  const mapping = side && field[side];
  if (!side || !isJsonObject(mapping) || !/(^|\.)(labels|annotations)$|^(data|binaryData)$/.test(path))
    return [field];
  return Object.entries(mapping).map(([key, value]) => ({ path: appendStep(path, key), [side]: value }));
}

const GITOPS_MARKS: [tool: string, key: RegExp][] = [
  ["Argo CD", /^argocd\.argoproj\.io\/(tracking-id|instance)$/],
  ["Flux", /^(kustomize|helm)\.toolkit\.fluxcd\.io\/name$/],
  ["Helm", /^meta\.helm\.sh\/release-name$/],
];

/** Who is likely to put the change back. */
function* keepersOf({ metadata }: KubeObject, actor: Actor): Generator<string> {
  const { ownerReferences, labels, annotations } = metadata;
  const owner = Array.isArray(ownerReferences)
    ? ownerReferences.filter(isJsonObject).find(({ controller }) => controller === true)
    : undefined;
  if (owner)
    yield `It is controlled by ${owner.kind as string} ${owner.name as string}, which may put the change back.`;

  const keys = [labels, annotations].filter(isJsonObject).flatMap(Object.keys);
  const tool = GITOPS_MARKS.find(([, mark]) => keys.some((key) => mark.test(key)))?.[0];
  if (tool)
    yield `It is managed by ${tool}, which will put the change back unless its source is changed too.`;

  const isController = actor.kind === "machine" || /controller|operator|argocd/.test(actor.manager ?? "");
  if (isController && !owner && !tool)
    yield `The change was made by ${describeActor(actor)}, which may make it again.`;
}
