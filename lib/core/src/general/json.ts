import { SpoorError } from "./errors.ts";

/** JSON in which an integer beyond 2^53 is a `bigint`, because Kubernetes stores 64 bits. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/** Keeps every recursive walk far from the end of the stack. Real objects stay under 50. */
export const MAX_NESTING = 256;

export class TooDeepError extends SpoorError {
  constructor() {
    super("invalid", `the value is nested more than ${MAX_NESTING} levels deep`);
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Reads a key as data: `constructor` and `__proto__` are found only if the object has them. */
export function own(object: JsonObject, key: string): Json | undefined {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Writes a key as data, `__proto__` included. */
export function setOwn(object: JsonObject, key: string, value: Json): void {
  Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

/** Throws `SyntaxError` or `TooDeepError`. */
export function parseJson(text: string): Json {
  const value = JSON.parse(text) as Json;
  return hasRoundedInteger(value, 0) ? parseExactly(text) : value;
}

export function stringifyJson(value: unknown): string {
  try {
    return JSON.stringify(value);
  } catch (error) {
    // The value holds a bigint. That is so rare that failing first is cheaper than a replacer on every call.
    if (!(error instanceof TypeError)) throw error;
    const tag = uniqueTag();
    const tagged = JSON.stringify(value, (_, item: unknown) =>
      typeof item === "bigint" ? tag + item : item,
    );
    return tagged.replaceAll(new RegExp(`"${tag}(-?\\d+)"`, "g"), "$1");
  }
}

/** Also checks the nesting, so it never stops early. */
function hasRoundedInteger(value: Json | undefined, depth: number): boolean {
  if (typeof value !== "object")
    return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  if (value === null) return false;
  if (depth >= MAX_NESTING) throw new TooDeepError();
  let found = false;
  if (Array.isArray(value)) for (const item of value) found = hasRoundedInteger(item, depth + 1) || found;
  else for (const key in value) found = hasRoundedInteger(value[key], depth + 1) || found;
  return found;
}

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Node 20's reviver cannot see a number's digits, so they pass through `JSON.parse` as a tagged string. */
function parseExactly(text: string): Json {
  const tag = uniqueTag();
  const tagged = text.replaceAll(STRING_OR_NUMBER, (token) =>
    /^-?\d{16,}$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${tag}${token}"` : token,
  );
  return JSON.parse(tagged, (_, item: unknown) =>
    typeof item === "string" && item.startsWith(tag) ? BigInt(item.slice(tag.length)) : item,
  ) as Json;
}

/** Random, so that no string in an object can pose as a number. */
function uniqueTag(): string {
  return `${crypto.randomUUID()}:`;
}
