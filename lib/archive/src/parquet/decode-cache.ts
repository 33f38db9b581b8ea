import { LRUCache } from "lru-cache";
import type { BodyPage, TextColumn } from "./decode.ts";

/** Tables keep only packed bytes. What is unpacked from them lives here, within a bound that all share. */
export interface DecodeCache {
  columns: LRUCache<object, Float64Array | TextColumn>;
  /** Apart from the columns, so that a scan of bodies does not evict the index. */
  pages: LRUCache<object, BodyPage>;
}

// What V8 spends around a string, and around a cache entry.
const STRING_OVERHEAD = 32;
const ENTRY_OVERHEAD = 600;

export function createDecodeCache(limits: { columnBytes: number; pageBytes: number }): DecodeCache {
  return {
    columns: new LRUCache({
      maxSize: limits.columnBytes,
      sizeCalculation: (column) => ENTRY_OVERHEAD + sizeOfColumn(column),
    }),
    pages: new LRUCache({
      maxSize: limits.pageBytes,
      sizeCalculation: ({ bytes, starts }) => ENTRY_OVERHEAD + bytes.length + starts.byteLength,
    }),
  };
}

function sizeOfColumn(column: Float64Array | TextColumn): number {
  if (column instanceof Float64Array) return column.byteLength;
  return column.values.reduce((sum, text) => sum + text.length + STRING_OVERHEAD, column.codes.byteLength);
}
