import type { FieldChange } from "@spoor/core/changes/change";
import { SECOND } from "@spoor/core/general/clock";
import { diffObjects } from "@spoor/core/diff/diff";
import { equalJson } from "@spoor/core/general/equal";
import { isKind, SpoorError } from "@spoor/core/general/errors";
import { createIgnoreRules } from "@spoor/core/diff/ignore";
import { isJsonObject, type Json, type JsonObject } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { ApiError } from "../api-error.ts";
import { backOffMs } from "@spoor/core/general/back-off";
import type { Connection } from "../connection.ts";
import { droppedEntries } from "./dropped-entries.ts";
import { checkPatch, type PatchType, patchTypeFor, refuseDirectives } from "./media-type.ts";
import {
  type Endpoint,
  openEndpoint,
  type PatchSettings,
  type PatchTarget,
  type Written,
} from "./endpoint.ts";
import { type Assignment, operationsFor } from "./set.ts";

export interface PatchResult {
  /** Absent when a server-side apply created the object. */
  before?: KubeObject;
  object: KubeObject;
  /** What differs between the two, bookkeeping aside. */
  fields: FieldChange[];
  /** The kind of patch that was sent. */
  type: PatchType;
  /** The API server's own, and one for list entries that a merge patch dropped. */
  warnings: string[];
}

export type Edit = { patch: Json } | { set: Assignment[] };

const MAX_ATTEMPTS = 20;
const MAX_NAMED_ENTRIES = 10;

export const PATCH_BOOKKEEPING = createIgnoreRules(
  [{ paths: ["metadata.resourceVersion", "metadata.generation", "metadata.managedFields"] }],
  { cluster: "", defaults: false },
);

/** Checks the patch and reads the object. The function that it gives does the write, so many can be checked first. */
export async function preparePatch(
  connection: Connection,
  target: PatchTarget,
  edit: Edit,
  settings: PatchSettings,
): Promise<() => Promise<PatchResult>> {
  const { type } = settings;
  if ("patch" in edit) checkPatch(edit.patch, type);
  else if (type !== undefined && type !== "json") {
    throw new SpoorError("invalid", `--set is a JSON Patch, so it cannot have the type ${type}`, {
      hint: "Leave out --type.",
    });
  }
  if (settings.force && type !== "apply") {
    throw new SpoorError("invalid", "only a server-side apply has conflicts to force", {
      hint: "Add --type=apply.",
    });
  }
  const endpoint = await openEndpoint(connection, target, settings);
  if ("set" in edit) {
    const before = await endpoint.read();
    operationsFor(before, edit.set);
    return () => setFields(connection, endpoint, before, edit.set);
  }
  if (type === "apply") {
    const before = await endpoint.read().catch((error: unknown) => {
      if (isKind(error, "not-found")) return undefined;
      throw error;
    });
    const manifest = endpoint.asManifest(edit.patch as JsonObject, before);
    return async () => resultOf(before, await endpoint.write("apply", manifest));
  }
  const chosen = type ?? patchTypeFor(edit.patch, endpoint.resource);
  if (chosen === "merge" && type === undefined) refuseDirectives(edit.patch);
  const before = await endpoint.read();
  return async () => {
    const written = await writeWithFallback(endpoint, chosen, edit.patch);
    if (type === "strategic" && written.type === "merge") {
      written.warnings.push("a custom resource takes no strategic merge, so this was sent as a merge patch");
    }
    if (written.type === "merge") written.warnings.push(...dropWarnings(before, edit.patch));
    return resultOf(before, written);
  };
}

async function writeWithFallback(endpoint: Endpoint, type: PatchType, patch: Json): Promise<Written> {
  try {
    return await endpoint.write(type, patch);
  } catch (error) {
    if (type !== "strategic" || !(error instanceof ApiError) || error.code !== 415) throw error;
    refuseDirectives(patch);
    return endpoint.write("merge", patch);
  }
}

async function setFields(
  { clock }: Connection,
  endpoint: Endpoint,
  first: KubeObject,
  assignments: Assignment[],
): Promise<PatchResult> {
  for (let attempt = 1, before = first; ; attempt++) {
    const operations = operationsFor(before, assignments);
    try {
      return resultOf(before, await endpoint.write("json", operations));
    } catch (error) {
      if (!(error instanceof ApiError) || !isLostRace(error)) throw error;
      if (attempt === MAX_ATTEMPTS) {
        throw new SpoorError("conflict", `another writer got there first, ${attempt} times in a row`, {
          cause: error,
          hint: "Nothing was changed. `spoor watch` shows who that is.",
        });
      }
      await clock.sleep(backOffMs(clock, attempt, 5, SECOND / 2));
      before = await endpoint.read();
    }
  }
}

/** A failed `test` is a 422 that, unlike a refused value, names no field. */
function isLostRace({ code, status }: ApiError): boolean {
  const details = isJsonObject(status?.details) ? status.details : {};
  return code === 409 || (code === 422 && equalJson(details, {}));
}

function dropWarnings(before: KubeObject, patch: Json): string[] {
  const dropped = droppedEntries(before, patch);
  if (dropped.length === 0) return [];
  const more = dropped.length > MAX_NAMED_ENTRIES ? ` and ${dropped.length - MAX_NAMED_ENTRIES} more` : "";
  const entries = dropped.slice(0, MAX_NAMED_ENTRIES).join(", ") + more;
  return [`a merge patch replaces whole lists, so this one drops ${entries}; --set changes one entry`];
}

function resultOf(before: KubeObject | undefined, written: Written): PatchResult {
  if (!before) return { ...written, fields: [] };
  return { before, ...written, fields: diffObjects(before, written.object, PATCH_BOOKKEEPING) };
}
