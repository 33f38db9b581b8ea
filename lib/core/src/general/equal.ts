import { isJsonObject, type Json, type JsonObject } from "./json.ts";

/** Deep equality, in which the order of a mapping's keys does not count. */
export function equalJson(a: Json | undefined, b: Json | undefined): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  if (!Array.isArray(a)) return !Array.isArray(b) && equalMappings(a, b);
  if (!Array.isArray(b) || a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (!equalJson(a[i], b[i])) return false;
  return true;
}

function equalMappings(a: JsonObject, b: JsonObject): boolean {
  let count = 0;
  for (const key in a) {
    const x = a[key];
    const y = b[key];
    // Apart from `__proto__`, a mapping inherits only functions, and those never equal a JSON value.
    if (x !== y && (!equalJson(x, y) || (key === "__proto__" && !Object.hasOwn(b, key)))) return false;
    count++;
  }
  return count === Object.keys(b).length;
}

/** A text that two values share exactly when they are equal. */
export function canonicalJson(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join()}]`;
  if (!isJsonObject(value)) return typeof value === "string" ? JSON.stringify(value) : String(value);
  const entries = Object.entries(value).map(
    ([key, child]) => `${JSON.stringify(key)}:${canonicalJson(child)}`,
  );
  return `{${entries.sort().join()}}`;
}
