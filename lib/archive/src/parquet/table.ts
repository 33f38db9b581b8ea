import { parseLayout } from "./layout.ts";
import { decoding, RowGroup, type TableContext, type TableSource } from "./row-group.ts";
import type { Schema } from "./schema.ts";

/** An open Parquet file of Spoor's own writing. */
export interface Table<S extends Schema> {
  groups: RowGroup<S>[];
  /** The memory that it holds. */
  indexBytes: number;
}

// Enough for the footer of most files, so that it takes one request.
const TAIL_BYTES = 64 << 10;

// What the parsed footer holds for one row group.
const LAYOUT_BYTES = 16 << 10;

/** Reads the footer and the index, and no body. */
export async function openTable<S extends Schema>(context: TableContext<S>): Promise<Table<S>> {
  const { schema, source } = context;
  for (let start = Math.max(0, source.size - TAIL_BYTES); ;) {
    const bytes = await source.read({ start, end: source.size });
    const layouts = decoding(source, () => parseLayout(schema, { start, bytes }));
    if ("readFrom" in layouts) {
      start = layouts.readFrom;
      continue;
    }
    const groups = layouts.map(
      async (layout) => new RowGroup(context, layout, await source.read(layout.index)),
    );
    return {
      groups: await Promise.all(groups),
      indexBytes: layouts.reduce((sum, { index }) => sum + index.end - index.start + LAYOUT_BYTES, 1),
    };
  }
}

export function sourceInMemory(name: string, bytes: Uint8Array): TableSource {
  return { name, bytes, size: bytes.length, read: async ({ start, end }) => bytes.subarray(start, end) };
}
