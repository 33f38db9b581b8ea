import { keptChanges } from "@spoor/archive/catalog";
import { CHANGE_SCHEMA, type ChangeIndex, rowsOf } from "@spoor/archive/change-table";
import { REFUSALS } from "@spoor/processor/take-in";
import { DEAD_LETTERS } from "@spoor/archive/dead-letters";
import { emptyHead, type Head } from "@spoor/archive/head";
import { type OpenGap, openGapsOf } from "@spoor/archive/open-gaps";
import { createDecodeCache } from "@spoor/archive/parquet/decode-cache";
import { openTable, sourceInMemory } from "@spoor/archive/parquet/table";
import { ArchiveReader } from "@spoor/archive/reader";
import { readStoredFile } from "@spoor/archive/stored-file";
import type { BlobStore } from "@spoor/archive/store/blob-store";
import { verifyArchive } from "@spoor/archive/verify";
import { CLUSTER } from "./programs.ts";

export type Row = ChangeIndex & { text: string };

export interface Archived {
  head: Head;
  /** In order of sequence. */
  rows: Row[];
  gaps: (OpenGap & { to?: number })[];
  /** What `verify` finds, and the dead letters. */
  problems: string[];
}

export async function readArchive(store: BlobStore): Promise<Archived> {
  const reader = new ArchiveReader(store);
  const [head = emptyHead(CLUSTER)] = await reader.heads();
  const { problems } = await verifyArchive(store);
  if (problems.length > 0) return { head, rows: [], gaps: [], problems };
  for await (const { key } of store.list(DEAD_LETTERS)) {
    const { reason } = JSON.parse(Buffer.from((await store.get(key))!.bytes).toString());
    // Records of a cluster's former self are refused on purpose, and kept.
    if (!Object.values(REFUSALS).includes(reason)) problems.push(`a dead letter: ${reason}`);
  }

  const catalog = await reader.catalog(head);
  const cache = createDecodeCache({ columnBytes: 1 << 20, pageBytes: 1 << 20 });
  const rows: Row[] = [];
  for (const file of [...keptChanges(catalog), ...head.fresh]) {
    const source = sourceInMemory(file.key, await readStoredFile(store, file));
    for (const { index, group, row } of rowsOf([await openTable({ schema: CHANGE_SCHEMA, source, cache })]))
      rows.push({ ...index, text: Buffer.from(group.body("object", row)).toString() });
  }
  rows.sort((a, b) => a.sequence - b.sequence);
  return { head, rows, gaps: [...catalog.gaps, ...head.gaps, ...openGapsOf(head)], problems };
}
