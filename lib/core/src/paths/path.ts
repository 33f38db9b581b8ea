import { isJsonObject, type Json, own } from "../general/json.ts";
import { type Match, type Path, PathReader, type PathStep } from "./path-reader.ts";
import { printable } from "../general/printable.ts";

export type { Match, Path, PathStep };

const PLAIN_KEY = /^[A-Za-z0-9_-]+$/;
const PLAIN_VALUE = /^[A-Za-z0-9_./:@-]+$/;

export function formatPath(path: readonly PathStep[]): string {
  return path.reduce<string>(appendStep, "");
}

/** Extends a printed path. */
export function appendStep(path: string, step: PathStep): string {
  if (typeof step === "number") return `${path}[${step}]`;
  if (typeof step !== "string") {
    return `${path}[${quoteUnless(PLAIN_KEY, step.key)}=${quoteUnless(PLAIN_VALUE, step.value)}]`;
  }
  if (!PLAIN_KEY.test(step)) return `${path}[${quoteUnless(PLAIN_KEY, step)}]`;
  return path ? `${path}.${step}` : step;
}

function quoteUnless(plain: RegExp, text: string): string {
  return plain.test(text) ? text : printable(JSON.stringify(text));
}

export function valueAt(object: Json | undefined, path: string | readonly PathStep[]): Json | undefined {
  return (typeof path === "string" ? parsePath(path) : path).reduce<Json | undefined>(childOf, object);
}

export function childOf(parent: Json | undefined, step: PathStep): Json | undefined {
  if (typeof step === "string") return isJsonObject(parent) ? own(parent, step) : undefined;
  return Array.isArray(parent) ? parent[indexOf(parent, step)] : undefined;
}

/** -1 when no element matches. */
export function indexOf(list: readonly Json[], step: number | Match): number {
  return typeof step === "number" ? step : list.findIndex((item) => labelOf(item, step.key) === step.value);
}

/** An element's value for a key, as a match writes it. */
export function labelOf(element: Json | undefined, key: string): string | undefined {
  const value = isJsonObject(element) ? own(element, key) : undefined;
  return value === undefined || typeof value === "object" ? undefined : String(value);
}

/** Parses a path to one place. `*` is an ordinary character here, and only `parsePathPattern` takes `[*]`. */
export function parsePath(text: string): Path {
  return new PathReader(text, false).read();
}

export function isStatusPath(path: string): boolean {
  return /^status($|[.[])/.test(path);
}

/** False without paths, as for a create or a delete. */
export function areAllStatusPaths(paths: readonly string[]): boolean {
  return paths.length > 0 && paths.every(isStatusPath);
}
