import type { Json, JsonObject } from "./json.ts";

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
    if (x !== y && !(Object.hasOwn(b, key) && equalJson(x, y))) return false;
    count++;
  }
  for (const _ in b) count--;
  return count === 0;
}
