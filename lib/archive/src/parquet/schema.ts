/**
 * A `body` is large text that is read one page at a time. The other kinds form the index, which is read whole.
 * With `?`, zero or the empty string is stored as NULL.
 */
export type NumberKind = "integer" | "integer?" | "time" | "time?" | "flag";
export type TextKind = "text" | "text?";
export type ColumnKind = NumberKind | TextKind | "body";

/** Bodies come last, so that a row group's index is one range of bytes. A column that a file lacks reads as empty. */
export type Schema = Record<string, ColumnKind>;

export type ColumnsOf<S extends Schema, Kind> = { [K in keyof S]: S[K] extends Kind ? K : never }[keyof S] &
  string;

/** A row without its bodies. A flag is 0 or 1. */
export type IndexOf<S extends Schema> = Record<ColumnsOf<S, NumberKind>, number> &
  Record<ColumnsOf<S, TextKind>, string>;

/** Text, or its UTF-8. */
export type Body = string | Buffer;

export type RowOf<S extends Schema> = IndexOf<S> & Record<ColumnsOf<S, "body">, Body>;

/** SQL engines fold case, so `apiVersion` is stored as `api_version`. */
export function storedName(column: string): string {
  return column.replaceAll(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}
