import type { ChangeRow } from "@spoor/archive/change-table";
import type { Actor } from "@spoor/core/changes/change";
import { isJsonObject, stringifyJson } from "@spoor/core/general/json";
import { managerOf } from "@spoor/core/attribution/manager";
import { enclosingPaths } from "@spoor/core/paths/enclosing-paths";
import type { Draft } from "./revision.ts";

/** Readers and upkeep hold the paths of thousands of rows at once. */
const MAX_INDEXED_LENGTH = 50_000;

/** A draft as a row, but for its place in the sequence. */
export function rowOf(draft: Draft, resource: string): ChangeRow {
  const { type, snapshot, before, fields, inferred, reframed } = draft;
  const { object } = snapshot;
  const { name, namespace = "", uid = "", labels } = object.metadata;
  const manager = reframed
    ? undefined
    : managerOf({ type, before, after: object, fields, inferred, seenAt: draft.time });
  const actor: Actor = { grade: manager ? "manager" : "unknown", kind: "unknown", manager, reframed };
  return {
    sequence: 0,
    previous: 0,
    time: Math.floor(draft.time),
    notBefore: Math.floor(draft.notBefore ?? 0),
    type,
    inferred: Number(inferred),
    resource,
    apiVersion: object.apiVersion,
    kind: object.kind,
    namespace,
    name,
    uid,
    resourceVersion: draft.resourceVersion,
    labels: isJsonObject(labels) ? stringifyJson(labels) : "",
    actor: JSON.stringify(actor),
    requestedBy: "",
    request: "",
    cause: "",
    paths:
      fields.length > 0
        ? JSON.stringify(
            enclosingPaths(
              fields.map(({ path }) => path),
              MAX_INDEXED_LENGTH,
            ),
          )
        : "",
    fields: stringifyJson(fields),
    object: snapshot.body,
  };
}
