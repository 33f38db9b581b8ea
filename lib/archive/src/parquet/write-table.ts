import { setImmediate } from "node:timers/promises";
import type { SchemaElement } from "hyparquet";
import { ByteWriter, type ColumnSource, ParquetWriter } from "hyparquet-writer";
import { type ColumnKind, type RowOf, type Schema, storedName } from "./schema.ts";
import { compressors } from "./zstd.ts";

// One row group is in memory, unpacked, while it is written. Its rows must also fit the reader's 16-bit codes.
const GROUP_ROWS = 10_000;
const GROUP_BYTES = 24 << 20;

// An object's revisions compress against each other within a page, but reading one unpacks the whole page.
export const SMALL_PAGES = 256 << 10;
export const LARGE_PAGES = 1 << 20;

const ELEMENTS: Record<ColumnKind, Pick<SchemaElement, "type" | "converted_type" | "repetition_type">> = {
  integer: { type: "INT64", repetition_type: "REQUIRED" },
  "integer?": { type: "INT64", repetition_type: "OPTIONAL" },
  time: { type: "INT64", converted_type: "TIMESTAMP_MILLIS", repetition_type: "REQUIRED" },
  "time?": { type: "INT64", converted_type: "TIMESTAMP_MILLIS", repetition_type: "OPTIONAL" },
  flag: { type: "BOOLEAN", repetition_type: "REQUIRED" },
  text: { type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "REQUIRED" },
  "text?": { type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "OPTIONAL" },
  body: { type: "BYTE_ARRAY", converted_type: "UTF8", repetition_type: "REQUIRED" },
};

type AnyRow = Record<string, number | string | Uint8Array>;

/** Encodes rows as a Parquet file, drawing only one row group at a time from the iterable. */
export async function writeTable<S extends Schema>(
  schema: S,
  rows: Iterable<RowOf<S>>,
  pageSize = SMALL_PAGES,
): Promise<Uint8Array> {
  const columns = Object.entries(schema);
  const bodies = columns.filter(([, kind]) => kind === "body").map(([name]) => name);
  const output = new ByteWriter();
  const writer = new ParquetWriter({
    writer: output,
    schema: [
      { name: "root", num_children: columns.length },
      ...columns.map(([name, kind]) => ({ name: storedName(name), ...ELEMENTS[kind] })),
    ],
    codec: "ZSTD",
    compressors,
    statistics: false,
    createdBy: "spoor",
  });
  let isFirst = true;
  for (const group of groupsOf(rows as Iterable<AnyRow>, bodies)) {
    // A large file takes seconds, and Kafka's heartbeats must go on.
    if (!isFirst) await setImmediate();
    isFirst = false;
    const columnData = columns.map(([name, kind]) => columnOf(name, kind, group));
    await writer.write({ columnData, rowGroupSize: group.length, pageSize });
  }
  await writer.finish();
  return output.getBytes().slice();
}

function* groupsOf(rows: Iterable<AnyRow>, bodies: string[]): Generator<AnyRow[]> {
  let group: AnyRow[] = [];
  let bytes = 0;
  for (const row of rows) {
    group.push(row);
    for (const body of bodies) bytes += (row[body] as Uint8Array).length;
    if (group.length < GROUP_ROWS && bytes < GROUP_BYTES) continue;
    yield group;
    group = [];
    bytes = 0;
  }
  if (group.length > 0) yield group;
}

function columnOf(column: string, kind: ColumnKind, rows: AnyRow[]): ColumnSource {
  const name = storedName(column);
  const values = rows.map((row) => row[column]);
  const nullable = kind.endsWith("?");
  switch (kind) {
    case "body":
      return { name, data: values, encoding: "PLAIN" };
    case "flag":
      return { name, data: values.map(Boolean), offsetIndex: false };
    case "text":
    case "text?":
      return { name, data: nullable ? values.map((text) => text || null) : values, offsetIndex: false };
    default: {
      const data = values.map((value) => (nullable && value === 0 ? null : BigInt(value as number)));
      return { name, data, encoding: "DELTA_BINARY_PACKED", statistics: !nullable, offsetIndex: false };
    }
  }
}
