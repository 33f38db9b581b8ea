import { applyFields } from "@spoor/core/apply-fields";
import { type Change, parseChangeId } from "@spoor/core/change";
import { BOOKKEEPING, withoutIgnored } from "@spoor/core/ignore";
import type { KubeObject } from "@spoor/core/object";
import { formatHunks } from "@spoor/core/render/format-hunks";
import { diffHunks, type Hunk } from "@spoor/core/render/hunks";
import { isStub } from "@spoor/core/snapshot";
import type { ChangeRef, Entry, ObjectRef } from "./entry.ts";
import { evidenceFor, type ShownEvidence } from "./evidence.ts";
import type { Fleet } from "./fleet.ts";

export interface ChangeDetail extends Change {
  /** `null` for a create or a baseline. */
  before: KubeObject | null;
  /** `null` for a delete. */
  after: KubeObject | null;
  /** A unified diff of the YAML, without bookkeeping fields. */
  diff: string;
  /** The same diff, as data. */
  hunks: Hunk[];
  /** What decided the actor. */
  evidence: ShownEvidence[];
  /** The change that `cause` names. A request to delete an object that takes time to go is an update. */
  causedBy?: ChangeRef & ObjectRef & { isDeletion: boolean };
}

export async function showChange(fleet: Fleet, id: string): Promise<ChangeDetail> {
  const entry = await fleet.entry(id);
  const change = await entry.change();
  const { before, after } = await sidesOf(entry);
  const hunks = hunksOf(before, after, change.fields);
  const history = fleet.cluster(change.cluster);
  const cause = change.cause && (await history.entry(parseChangeId(change.cause.id)!.sequence));
  return {
    ...change,
    evidence: await evidenceFor(history, entry, change),
    ...(cause && { causedBy: { ...cause.changeRef(), ...cause.objectRef(), isDeletion: isDeletion(cause) } }),
    before: before ?? null,
    after: after ?? null,
    diff: formatHunks(hunks, { color: false }),
    hunks,
  };
}

function isDeletion({ type, paths }: Entry): boolean {
  return type === "delete" || paths.includes("metadata.deletionTimestamp");
}

export async function sidesOf(
  entry: Entry,
): Promise<{ before?: KubeObject | undefined; after?: KubeObject }> {
  const object = await entry.object();
  if (entry.type === "delete") return { before: object };
  if (entry.type !== "update") return { after: object };
  return { before: await (await entry.previous())?.object(), after: object };
}

/** With both sides, it shows just the fields: not what was ignored, nor a reorder without meaning. */
export function hunksOf(
  before: KubeObject | undefined,
  after: KubeObject | undefined,
  fields: Change["fields"],
): Hunk[] {
  const changed = before && after && !isStub(before) && !isStub(after) ? applyFields(before, fields) : after;
  return diffHunks(
    before && withoutIgnored(before, BOOKKEEPING),
    changed && withoutIgnored(changed, BOOKKEEPING),
  );
}
