import type { ChangeIndex, LocatedRow } from "../change-table.ts";
import { stateFilesOf } from "../cluster-files.ts";
import type { Head } from "../head.ts";
import type { TableFile } from "../stored-file.ts";
import type { Transaction } from "../transaction.ts";
import { keyOf } from "@spoor/core/changes/key-range";
import { compareVersions, NO_VERSION } from "@spoor/core/objects/resource-version";
import { spanAt } from "../spans.ts";
import { latestRows, loadRows, rewrite } from "./rewrite.ts";

// A cold start reads this many rows in a few tens of milliseconds, while a checkpoint rewrites every object.
const TOLERATED_ROWS = 10_000;

/** When a cold start would read many more rows than there are objects. */
export function isCheckpointDue({ sequence, checkpoint }: Head, objects: number): boolean {
  return sequence - (checkpoint?.last ?? 0) + (checkpoint?.rows ?? 0) > 2 * objects + TOLERATED_ROWS;
}

/** Gives the head a checkpoint at its last change. */
export async function writeCheckpoint(transaction: Transaction): Promise<void> {
  const { head } = transaction;
  const { checkpoint, sequence } = head;
  if (checkpoint?.last === sequence && !head.actors) return;
  const files = stateFilesOf(head);
  const rows = latestRows(await loadRows(transaction, files), head).filter(({ index }) =>
    isNeeded(index, head),
  );
  head.checkpoint = await putCheckpoint(transaction, rows, files);
}

/** `sources` are the files whose net effect the rows are. */
export async function putCheckpoint(
  transaction: Transaction,
  rows: LocatedRow[],
  sources: readonly Pick<TableFile, "last" | "maxTime">[],
): Promise<TableFile> {
  const { bytes, extent } = await rewrite(rows);
  // Its sequence and time come from the sources, not from its rows. The latest change may be a deletion, which has
  // no row here, and before that deletion the state was another.
  const last = Math.max(...sources.map((file) => file.last));
  const maxTime = Math.max(...sources.map((file) => file.maxTime));
  return { ...(await transaction.put("checkpoints", bytes)), ...extent, last, maxTime };
}

/** A deletion stays until the record is complete past it. Otherwise an import or a replay could bring the object back. */
function isNeeded(row: ChangeIndex, head: Head): boolean {
  if (row.type !== "delete") return true;
  const type = head.types[row.resource]!;
  if (row.sequence <= type.resetSequence) return false;
  const { complete } = spanAt(type.spans, keyOf(row));
  return complete === NO_VERSION || compareVersions(row.resourceVersion, complete) > 0;
}
