import type { ColumnMetaData, DecodedArray, SchemaTree } from "hyparquet";
import { parquetHeader, readColumn } from "hyparquet/src/column.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import { decompressors } from "./zstd.ts";

/** A filter is tested once for each distinct value, and then only compares codes. */
export interface TextColumn {
  values: string[];
  /** For each row, its place in `values`. */
  codes: Uint16Array;
}

/** An unpacked page of a body column. Row `i` is `bytes[starts[i], starts[i + 1] - 4)`. */
export interface BodyPage {
  bytes: Buffer;
  starts: Uint32Array;
}

/** One column of one row group. */
export interface Chunk {
  meta: ColumnMetaData;
  schemaPath: SchemaTree[];
}

// Each text value is preceded by its length.
export const LENGTH_BYTES = 4;

export function decodeNumbers(bytes: Uint8Array, chunk: Chunk): Float64Array {
  const numbers = new Float64Array(Number(chunk.meta.num_values));
  let row = 0;
  for (const page of decodePages(bytes, chunk)) for (const value of page) numbers[row++] = Number(value);
  return numbers;
}

export function decodeTexts(bytes: Uint8Array, chunk: Chunk): TextColumn {
  const codes = new Uint16Array(Number(chunk.meta.num_values));
  const known = new Map<string, number>();
  let row = 0;
  for (const page of decodePages(bytes, chunk)) {
    for (const value of page as (string | null)[]) {
      let code = known.get(value ?? "");
      if (code === undefined) known.set(value ?? "", (code = known.size));
      codes[row++] = code;
    }
  }
  return { values: [...known.keys()], codes };
}

/** Leaves the values as bytes: most are never looked at, and decoding them would cost more than unpacking. */
export function decodeBodyPage(packed: Uint8Array): BodyPage {
  const reader = readerOf(packed);
  const rows = parquetHeader(reader).data_page_header_v2?.num_rows ?? 0;
  const { buffer, byteOffset, length } = decompressors.ZSTD(packed.subarray(reader.offset));
  const bytes = Buffer.from(buffer, byteOffset, length);
  const starts = new Uint32Array(rows + 1);
  let start = LENGTH_BYTES;
  for (let row = 0; row < rows; row++) {
    starts[row] = start;
    start += bytes.readUInt32LE(start - LENGTH_BYTES) + LENGTH_BYTES;
  }
  starts[rows] = start;
  return { bytes, starts };
}

export function bodyIn({ bytes, starts }: BodyPage, row: number): Buffer {
  return bytes.subarray(starts[row], starts[row + 1]! - LENGTH_BYTES);
}

export function readerOf(bytes: Uint8Array): { view: DataView; offset: number } {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

const parsers = { ...DEFAULT_PARSERS, timestampFromMilliseconds: Number };

function decodePages(bytes: Uint8Array, { meta, schemaPath }: Chunk): DecodedArray[] {
  const rows = Number(meta.num_values);
  return readColumn(
    readerOf(bytes),
    { groupStart: 0, selectStart: 0, selectEnd: rows, groupRows: rows },
    {
      pathInSchema: meta.path_in_schema,
      type: meta.type,
      element: schemaPath.at(-1)!.element,
      schemaPath,
      codec: meta.codec,
      compressors: decompressors,
      parsers,
    },
  ).data;
}
