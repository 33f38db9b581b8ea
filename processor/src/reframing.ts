/** Parts an edit from what only looks like one, because Spoor's rules or the API version have changed meanwhile. */
import type { FieldChange, Reframing } from "@spoor/core/changes/change";
import { applyFields, invertFields } from "@spoor/core/diff/apply-fields";
import { diffObjects } from "@spoor/core/diff/diff";
import type { IgnoreRules } from "@spoor/core/diff/ignore";
import { isKind } from "@spoor/core/general/errors";
import { stringifyJson } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { holdsFingerprint, isFingerprint } from "@spoor/core/redaction/fingerprint";

/** How an object's last row may have been made differently from how it would be now. */
export interface Frame {
  /** It may have come through another lens. */
  isOtherLens: boolean;
  /** With the rules that have been dropped since. */
  formerIgnore: IgnoreRules | undefined;
}

/** The part of a difference that nobody can be named for. */
export interface Reframed {
  reason: Reframing;
  /** The object with only that part changed. It is absent when no edit can be told apart. */
  between?: KubeObject;
}

export function reframingOf(
  { before, after, fields }: { before: KubeObject; after: KubeObject; fields: FieldChange[] },
  { isOtherLens, formerIgnore }: Frame,
): Reframed | undefined {
  // A conversion may rewrite any field.
  if (before.apiVersion !== after.apiVersion) return { reason: "version" };
  const unignored = formerIgnore ? diffObjects(before, after, formerIgnore) : fields;
  const edits = isOtherLens ? unignored.filter((field) => !isHiddenDifferently(field)) : unignored;
  if (edits === fields || stringifyJson(edits) === stringifyJson(fields)) return undefined;
  const reason = edits.length < unignored.length ? "redact" : "ignore";
  return { reason, between: edits.length > 0 ? without(edits, before, after) : undefined };
}

/** Two fingerprints can be compared, and so can two values. A value and a fingerprint cannot. */
function isHiddenDifferently({ before, after }: FieldChange): boolean {
  if (before === undefined || after === undefined || (isFingerprint(before) && isFingerprint(after)))
    return false;
  return holdsFingerprint(stringifyJson([before, after]));
}

/** The new object less the edits, with the old one's record of who wrote what. */
function without(edits: FieldChange[], before: KubeObject, after: KubeObject): KubeObject | undefined {
  try {
    const between = applyFields(after, invertFields(edits));
    for (const field of ["resourceVersion", "generation", "managedFields"]) {
      if (before.metadata[field] === undefined) delete between.metadata[field];
      else between.metadata[field] = before.metadata[field];
    }
    return between;
  } catch (error) {
    if (!isKind(error, "conflict")) throw error;
    return undefined;
  }
}
