/** Tells a List of objects from a single object, for every command that reads users' files. */
import { isJsonObject, type Json, type JsonObject } from "@spoor/core/general/json";

/** A custom resource may have `items` too, but it has a name. Go writes an empty list as `null`. */
export function isList({ kind, items, metadata }: JsonObject): boolean {
  const isNamed = isJsonObject(metadata) && Boolean(metadata.name);
  return (Array.isArray(items) || items === null) && (kind === "List" || !isNamed);
}

/** The API server leaves the kind out of a typed list's items, so it is put back. */
export function itemsOf({ apiVersion = null, kind, items }: JsonObject): Json[] {
  const all = Array.isArray(items) ? items : [];
  if (typeof kind !== "string" || !/.List$/.test(kind)) return all;
  const itemKind = kind.slice(0, -"List".length);
  return all.map((item) => (isJsonObject(item) ? { kind: itemKind, apiVersion, ...item } : item));
}

/** The items of a List, or else the value itself. An empty YAML document holds nothing. */
export function objectsIn(value: Json): Json[] {
  if (value === null) return [];
  return isJsonObject(value) && isList(value) ? itemsOf(value) : [value];
}
