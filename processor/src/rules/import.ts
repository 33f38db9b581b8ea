/** An imported object speaks for its own key alone. The key's last row plays the part of its span. */
import { MINUTE } from "@spoor/core/general/clock";
import { isJsonObject } from "@spoor/core/general/json";
import { keyOf } from "@spoor/core/changes/key-range";
import type { KubeObject } from "@spoor/core/objects/object";
import type { ImportRecord } from "@spoor/core/changes/record";
import { compareVersions, NO_VERSION } from "@spoor/core/objects/resource-version";
import type { LastRow } from "../last-rows.ts";
import { createdAt, type Draft, draftsOf } from "../revision.ts";
import { spanAt } from "@spoor/archive/spans";
import type { RuleContext } from "./watch.ts";

export function draftsOfImport(record: ImportRecord, context: RuleContext): Draft[] {
  const { snapshot, origin, time } = record;
  const { object } = snapshot;
  const key = keyOf(object.metadata);
  const last = context.lastRows.get(record.type, key);
  const { seen, isBehindRules } = spanAt(context.type.spans, key);
  if (seen !== NO_VERSION && compareVersions(object.metadata.resourceVersion ?? "", seen) <= 0) return [];
  if (last && isArchived(record, last, context)) return [];

  const isCreation = origin === "added" && !wasEditedSinceCreation(object);
  const isNewLife = last !== undefined && (last.deleted || last.uid !== (object.metadata.uid ?? last.uid));
  const inferred =
    origin === "dump" || (isNewLife ? origin === "modified" : last !== undefined && origin === "added");
  const sighting = {
    snapshot,
    time,
    inferred,
    notBefore: inferred ? last?.time : undefined,
    deleted: origin === "deleted",
    ifNew: isCreation ? ("create" as const) : ("baseline" as const),
    frame: {
      isOtherLens: false,
      formerIgnore: last && isBehindRules ? context.formerIgnore(last.sequence) : undefined,
    },
  };
  return draftsOf(sighting, last, context);
}

function isArchived({ snapshot, origin }: ImportRecord, last: LastRow, { lastRows }: RuleContext): boolean {
  const { uid = "", resourceVersion = "" } = snapshot.object.metadata;
  if (uid !== last.uid) {
    // The two may come from before and after a rebuild, so that their versions say nothing.
    const age = createdAt(lastRows.objectOf(last)) - createdAt(snapshot.object);
    if (age) return age > 0;
  }
  const order = compareVersions(resourceVersion, last.resourceVersion);
  if (order !== 0 || !resourceVersion) return order < 0;
  // Some tools save a deletion with the version of the last write.
  return last.deleted || origin !== "deleted";
}

/** A saved watch opens with an ADDED event for each object that already exists. */
function wasEditedSinceCreation(object: KubeObject): boolean {
  const { managedFields } = object.metadata;
  const threshold = createdAt(object) + MINUTE;
  return (
    Array.isArray(managedFields) &&
    managedFields.some(
      (entry) => isJsonObject(entry) && typeof entry.time === "string" && Date.parse(entry.time) > threshold,
    )
  );
}
