import type { TableFile } from "../stored-file.ts";
import type { Transaction } from "../transaction.ts";
import { loadRows, rewrite } from "./rewrite.ts";

// Each file costs a cold reader one request.
const MAX_FILES = 20;

/** Merges the smallest fresh files. Those before the checkpoint stay apart, since a cold start skips them. */
export async function mergeFresh(transaction: Transaction): Promise<void> {
  const { head } = transaction;
  const boundary = head.checkpoint?.last ?? 0;
  const before = head.fresh.filter(({ last }) => last <= boundary);
  const after = head.fresh.filter(({ last }) => last > boundary);
  async function merge(files: TableFile[]): Promise<TableFile> {
    const { bytes, extent } = await rewrite(await loadRows(transaction, files));
    return { ...(await transaction.put("fresh", bytes)), ...extent };
  }
  head.fresh = [...(await mergeTail(before, merge)), ...(await mergeTail(after, merge))];
}

export async function mergeTail(
  files: TableFile[],
  merge: (tail: TableFile[]) => Promise<TableFile>,
): Promise<TableFile[]> {
  if (files.length < MAX_FILES) return files;
  // A file is rewritten only into one of at least twice its rows, so no row is rewritten often.
  let start = files.length - 2;
  let laterRows = 0;
  for (let i = files.length - 1; i >= 0; i--) {
    if (files[i]!.rows <= laterRows) start = i;
    laterRows += files[i]!.rows;
  }
  return [...files.slice(0, start), await merge(files.slice(start))];
}
