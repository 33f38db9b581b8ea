import { SpoorError } from "@spoor/core/general/errors";
import { isJsonObject, type Json } from "@spoor/core/general/json";
import type { Resource } from "@spoor/core/objects/resource";
import { didYouMean, quoted } from "@spoor/core/general/suggest";

export const MEDIA_TYPES = {
  json: "application/json-patch+json",
  merge: "application/merge-patch+json",
  strategic: "application/strategic-merge-patch+json",
  apply: "application/apply-patch+yaml",
};
export type PatchType = keyof typeof MEDIA_TYPES;

/** What to try first. A CRD may live under `k8s.io` too, and then the server's 415 corrects the guess. */
export function patchTypeFor(patch: Json, { group }: Resource): PatchType {
  if (Array.isArray(patch)) return "json";
  return !group.includes(".") || group.endsWith(".k8s.io") ? "strategic" : "merge";
}

export function checkPatch(patch: Json, type: string | undefined): void {
  const invalid = (message: string, hint: string): SpoorError => new SpoorError("invalid", message, { hint });
  if (type !== undefined && !Object.hasOwn(MEDIA_TYPES, type)) {
    throw invalid(
      `--type must be one of [apply json merge strategic], not ${quoted(type)}`,
      "Leave it out, and the one that works is chosen.",
    );
  }
  if (!Array.isArray(patch) && !isJsonObject(patch)) {
    throw invalid(
      "the patch is neither an object nor a list of operations",
      `Write it like {"spec":{"replicas":3}}, or use --set spec.replicas=3.`,
    );
  }
  if (type !== undefined && Array.isArray(patch) !== (type === "json")) {
    throw invalid(
      `a patch of type ${type} is ${type === "json" ? "a list of operations, not an object" : "an object, not a list"}`,
      "Leave out --type, and the one that works is chosen.",
    );
  }
  if (Array.isArray(patch)) patch.forEach(checkOperation);
}

const REQUIRED = new Map([
  ["add", ["path", "value"]],
  ["replace", ["path", "value"]],
  ["test", ["path", "value"]],
  ["remove", ["path"]],
  ["move", ["path", "from"]],
  ["copy", ["path", "from"]],
]);

/** The server refuses a bad operation without saying which, or why. */
function checkOperation(operation: Json, index: number): void {
  const example = 'Write it like {"op":"replace","path":"/spec/replicas","value":3}.';
  const invalid = (problem: string, hint = example): SpoorError =>
    new SpoorError("invalid", `operation ${index + 1} of the JSON Patch ${problem}`, { hint });
  if (!isJsonObject(operation) || typeof operation.op !== "string") throw invalid('has no "op"');
  const members = REQUIRED.get(operation.op);
  if (!members) {
    throw invalid(
      `has the unknown op ${quoted(operation.op)}`,
      didYouMean(operation.op, REQUIRED.keys(), example),
    );
  }
  for (const member of members) {
    const value = operation[member];
    if (value === undefined) throw invalid(`has no "${member}"`);
    if (member !== "value" && (typeof value !== "string" || !/^(\/|$)/.test(value))) {
      throw invalid(`has a "${member}" that does not start with "/"`);
    }
  }
}

/** A merge patch would store a strategic one's directive as data, and replace the list that it was meant to edit. */
export function refuseDirectives(patch: Json): void {
  if (typeof patch !== "object" || patch === null) return;
  for (const [key, value] of Object.entries(patch)) {
    if (/^\$(patch$|retainKeys$|setElementOrder\/|deleteFromPrimitiveList\/)/.test(key)) {
      throw new SpoorError("invalid", `${quoted(key)} works only in a strategic merge, on a built-in type`, {
        hint: "Use --set 'path[name=x]=null' to remove an entry, or a JSON Patch.",
      });
    }
    refuseDirectives(value);
  }
}
