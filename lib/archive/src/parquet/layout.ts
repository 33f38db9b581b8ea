import { type ColumnChunk, parquetMetadata, parquetSchema, readOffsetIndex } from "hyparquet";
import type { ByteRange } from "../store/blob-store.ts";
import { type Chunk, readerOf } from "./decode.ts";
import { type Schema, storedName } from "./schema.ts";
import { trigramsKey } from "./trigrams.ts";

export interface PageLocation extends ByteRange {
  firstRow: number;
}

/** Where one row group's parts lie in its file. */
export interface GroupLayout {
  rows: number;
  /** Covers all of `columns`. */
  index: ByteRange;
  columns: Map<string, Chunk & ByteRange>;
  bodies: Map<string, PageLocation[]>;
  /** Packed, for the bodies that have them. */
  trigrams: Map<string, string>;
}

/** The end of a file, from `start` on. */
export interface Tail {
  start: number;
  bytes: Uint8Array;
}

/** A file ends with its footer's length and "PAR1". */
const TRAILER_BYTES = 8;

/** Gives the layout, or else the offset from which the tail must be read again to hold it all. */
export function parseLayout(schema: Schema, tail: Tail): GroupLayout[] | { readFrom: number } {
  const footerBytes = readerOf(tail.bytes).view.getUint32(tail.bytes.length - TRAILER_BYTES, true);
  const footerAt = tail.bytes.length - TRAILER_BYTES - footerBytes;
  if (tail.start + footerAt < 0) throw new Error("it does not end in a Parquet footer");
  if (footerAt < 0) return { readFrom: tail.start + footerAt };
  const metadata = parquetMetadata(new Uint8Array(tail.bytes.subarray(footerAt)).buffer);

  // The tables of pages lie just before the footer.
  const pageTables = metadata.row_groups.flatMap(({ columns }) =>
    columns.map((chunk) => Number(chunk.offset_index_offset ?? Infinity)),
  );
  const readFrom = pageTables.reduce((a, b) => Math.min(a, b), tail.start);
  if (readFrom < tail.start) return { readFrom };

  const root = parquetSchema(metadata);
  const known = new Map(Object.keys(schema).map((name) => [storedName(name), name]));
  const notes = new Map(metadata.key_value_metadata?.map(({ key, value }) => [key, value]));
  return metadata.row_groups.map((group, number) => {
    const trigrams: GroupLayout["trigrams"] = new Map();
    const columns: GroupLayout["columns"] = new Map();
    const bodies: GroupLayout["bodies"] = new Map();
    for (const chunk of group.columns) {
      const meta = chunk.meta_data!;
      const node = root.children.find(({ element }) => element.name === meta.path_in_schema[0])!;
      const name = known.get(node.element.name);
      if (name === undefined) continue;
      const start = Number(meta.dictionary_page_offset ?? meta.data_page_offset);
      const range = { start, end: start + Number(meta.total_compressed_size) };
      const packed = notes.get(trigramsKey(name, number));
      if (packed) trigrams.set(name, packed);
      if (schema[name] === "body") bodies.set(name, pagesOf(chunk, range, tail));
      else columns.set(name, { ...range, meta, schemaPath: [root, node] });
    }
    const ranges = [...columns.values()];
    const index = {
      start: Math.min(...ranges.map(({ start }) => start)),
      end: Math.max(...ranges.map(({ end }) => end)),
    };
    return { rows: Number(group.num_rows), index, columns, bodies, trigrams };
  });
}

function pagesOf(chunk: ColumnChunk, range: ByteRange, tail: Tail): PageLocation[] {
  // A column of one page has no table of pages.
  if (chunk.offset_index_offset === undefined) return [{ ...range, firstRow: 0 }];
  const reader = readerOf(tail.bytes.subarray(Number(chunk.offset_index_offset) - tail.start));
  return readOffsetIndex(reader).page_locations.map((page) => ({
    start: Number(page.offset),
    end: Number(page.offset) + page.compressed_page_size,
    firstRow: Number(page.first_row_index),
  }));
}
