import { applyFields } from "@spoor/core/apply-fields";
import type { Change } from "@spoor/core/change";
import { createIgnoreRules, withoutIgnored } from "@spoor/core/ignore";
import type { KubeObject } from "@spoor/core/object";
import { formatHunks } from "@spoor/core/render/format-hunks";
import { diffHunks, type Hunk } from "@spoor/core/render/hunks";
import { isStub } from "@spoor/core/snapshot";
import type { Entry } from "./entry.ts";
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
}

/** The built-in rules alone, so that an answer does not depend on the configuration of whoever gives it. */
export const BOOKKEEPING = createIgnoreRules([], { cluster: "" });

export async function showChange(fleet: Fleet, id: string): Promise<ChangeDetail> {
  const entry = await fleet.entry(id);
  const change = await entry.change();
  const { before, after } = await sidesOf(entry);
  const hunks = hunksOf(before, after, change.fields);
  return {
    ...change,
    before: before ?? null,
    after: after ?? null,
    diff: formatHunks(hunks, { color: false }),
    hunks,
  };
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
