import {
  byObject,
  CHANGE_SCHEMA,
  type ChangeRow,
  type Extent,
  extentOf,
  identityOf,
  type LocatedRow,
  rowsOf,
} from "@spoor/archive/change-table";
import { writeTable } from "@spoor/archive/parquet/write-table";
import { CONCURRENCY } from "@spoor/archive/reader";
import type { TableFile } from "@spoor/archive/stored-file";
import type { ClusterWriter } from "@spoor/archive/writer";
import pMap from "p-map";

/** The index of every row in the files. Bodies stay packed. */
export async function loadRows(writer: ClusterWriter, files: readonly TableFile[]): Promise<LocatedRow[]> {
  const tables = await pMap(files, (file) => writer.table(CHANGE_SCHEMA, file), { concurrency: CONCURRENCY });
  return [...rowsOf(tables)];
}

/** Each key's latest row. */
export function latestRows(rows: Iterable<LocatedRow>): LocatedRow[] {
  const latest = new Map<string, LocatedRow>();
  for (const row of rows) {
    const identity = identityOf(row.index);
    if (row.index.sequence > (latest.get(identity)?.index.sequence ?? 0)) latest.set(identity, row);
  }
  return [...latest.values()];
}

/** Copies rows into a new file. Every source is in the same order, so each page is unpacked only once. */
export async function rewrite(
  rows: LocatedRow[],
  pageSize?: number,
): Promise<{ bytes: Uint8Array; extent: Extent }> {
  rows.sort((a, b) => byObject(a.index, b.index));
  const bytes = await writeTable(CHANGE_SCHEMA, withBodies(rows), pageSize);
  return { bytes, extent: extentOf(rows.map(({ index }) => index)) };
}

function* withBodies(rows: LocatedRow[]): Generator<ChangeRow> {
  for (const { index, group, row } of rows) {
    // Copies, as a view would keep its whole page alive, and a checkpoint takes few rows of each.
    yield {
      ...index,
      fields: Buffer.from(group.body("fields", row)),
      object: Buffer.from(group.body("object", row)),
    };
  }
}
