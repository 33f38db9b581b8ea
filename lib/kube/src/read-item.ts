import { isJsonObject, type JsonObject } from "@spoor/core/general/json";
import { keyOf } from "@spoor/core/changes/key-range";
import { apiVersionOf, type Resource } from "@spoor/core/objects/resource";
import { Snapshot } from "@spoor/core/objects/snapshot";
import { malformedAnswer } from "./api-error.ts";
import type { Item } from "./cluster-api.ts";

// The API server starts a built-in object with its identity, as plain strings, so the rest need not be parsed.
const IDENTITY =
  /^\{("kind":"\w+","apiVersion":"[^"\\]+",)?"metadata":\{("name":"[^"\\]+",(?:"\w+":"[^"\\]*",){0,4}?"resourceVersion":"\d+")/;

/** Keeps the server's own text, adding only `kind` and `apiVersion`, which the items of a list may lack. */
export function readItem(text: string, resource: Resource): Item {
  const object = parseObject(identityIn(text, resource) ?? text, "object");
  const { name, namespace, resourceVersion } = isJsonObject(object.metadata)
    ? object.metadata
    : ({} as JsonObject);
  if (typeof name !== "string" || !name) throw malformedAnswer("object");
  const kind = object.kind ? "" : `"kind":${JSON.stringify(resource.kind)},`;
  const apiVersion = object.apiVersion ? "" : `"apiVersion":${JSON.stringify(apiVersionOf(resource))},`;
  return {
    key: keyOf({ name, namespace: typeof namespace === "string" ? namespace : undefined }),
    rv: typeof resourceVersion === "string" ? resourceVersion : "",
    snapshot: new Snapshot({ text: kind || apiVersion ? `{${kind}${apiVersion}${text.slice(1)}` : text }),
  };
}

/** The start of the object as JSON of its own, if it holds the whole identity. */
function identityIn(text: string, { namespaced }: Resource): string | undefined {
  const [, type = "", metadata] = IDENTITY.exec(text) ?? [];
  // An aggregated API may write the namespace after the version.
  if (!metadata || (namespaced && !metadata.includes('"namespace":'))) return undefined;
  return `{${type}"metadata":{${metadata}}}`;
}

/** For reading names and versions only: it rounds big integers. */
export function parseObject(text: string, what: string): JsonObject {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw malformedAnswer(what);
  }
  if (!isJsonObject(value)) throw malformedAnswer(what);
  return value;
}

export function versionIn({ metadata }: JsonObject, what: string): string {
  const rv = isJsonObject(metadata) ? metadata.resourceVersion : undefined;
  if (typeof rv !== "string" || !rv) throw malformedAnswer(`${what}, without a resourceVersion`);
  return rv;
}
