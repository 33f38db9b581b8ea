/** A delete also names who asked for it: the actor of the change that set the deletion timestamp, maybe days before. */
import { isDeletionRequest } from "@spoor/core/attribution/fit";
import type { Actor, FieldChange } from "@spoor/core/changes/change";
import { graceOf } from "@spoor/core/evidence/parts";
import { parseJson } from "@spoor/core/general/json";
import { keyOf } from "@spoor/core/changes/key-range";
import type { LastRows } from "../last-rows.ts";
import type { Lookup, Row } from "./lookup.ts";
import type { RowSet } from "./row-set.ts";

const UNKNOWN_REQUESTER = JSON.stringify({ grade: "unknown", kind: "unknown" } satisfies Actor);

interface Context {
  rows: RowSet;
  lookup: Lookup;
  lastRows: LastRows;
}

/** `revised` are the rows that are new, or whose actor has changed. */
export async function noteRequesters(revised: Iterable<Row>, context: Context): Promise<void> {
  const deletes = new Map<string, Row>();
  const requests = new Map<string, Row>();
  for (const row of revised) {
    if (row.index.type === "delete") deletes.set(lifeOf(row), row);
    else if (await isRequest(row)) requests.set(lifeOf(row), row);
  }

  const isGone = ({ index }: Row): boolean => {
    const last = context.lastRows.get(index.resource, keyOf(index));
    return !last || last.deleted || last.uid !== index.uid;
  };
  const withoutDelete = [...requests].filter(([life, row]) => !deletes.has(life) && isGone(row));
  await search(new Map(withoutDelete), "later", context, async (row) => {
    if (row.index.type === "delete") deletes.set(lifeOf(row), row);
    return row.index.type === "delete";
  });

  const withoutRequest = new Map<string, Row>();
  for (const [life, row] of deletes) {
    if (requests.has(life)) continue;
    if (graceOf(parseJson(await row.read("object"))) === undefined) requests.set(life, row);
    else if (row.index.previous > 0) withoutRequest.set(life, row);
  }
  await search(withoutRequest, "earlier", context, async (row) => {
    if ((await isRequest(row)) || (await wasLeavingWhenFirstSeen(row))) requests.set(lifeOf(row), row);
    return requests.has(lifeOf(row)) || row.index.previous === 0;
  });

  for (const [life, row] of deletes)
    context.rows.revise(row, { requestedBy: requesterOf(row, requests.get(life)) });
}

function requesterOf(deletion: Row, request: Row | undefined): string {
  if (!request) return "";
  if (isNamed(request)) return request.index.actor;
  // Left empty, it would let whoever cleared the last finalizer pass for the deleter.
  return isNamed(deletion) ? UNKNOWN_REQUESTER : "";
}

function isNamed({ index }: Row): boolean {
  return (JSON.parse(index.actor) as Actor).source !== undefined;
}

/** Goes through the files, nearest first, until `visit` has settled every one of the objects. */
async function search(
  open: Map<string, Row>,
  direction: "earlier" | "later",
  { rows, lookup }: Context,
  visit: (row: Row) => Promise<boolean>,
): Promise<void> {
  if (open.size === 0) return;
  const files = await lookup.changeFiles();
  for (const file of direction === "earlier" ? files.reverse() : files) {
    const starts = [...open.values()].filter(({ index: { sequence } }) =>
      direction === "earlier" ? file.first < sequence : file.last > sequence,
    );
    if (starts.length === 0) continue;
    const found = await lookup.changesIn(file, new Set(starts.map(({ index }) => index.name)));
    const settled: string[] = [];
    for (const row of rows.add(found.filter((one) => open.has(lifeOf(one)))))
      if (await visit(row)) settled.push(lifeOf(row));
    for (const life of settled) open.delete(life);
  }
}

function lifeOf({ index }: Row): string {
  return `${index.resource}/${index.uid || keyOf(index)}`;
}

async function isRequest(row: Row): Promise<boolean> {
  if (!row.index.paths.includes('"metadata.deletionTimestamp"')) return false;
  return isDeletionRequest({ fields: parseJson(await row.read("fields")) as unknown as FieldChange[] });
}

async function wasLeavingWhenFirstSeen(row: Row): Promise<boolean> {
  return row.index.type === "baseline" && graceOf(parseJson(await row.read("object"))) !== undefined;
}
