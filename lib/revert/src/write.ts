import { equalJson } from "@spoor/core/general/equal";
import { isJsonObject, type Json, type JsonObject, own, setOwn } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";

export interface Write {
  method: "POST" | "PATCH" | "DELETE";
  body: JsonObject;
}

/** The one request that turns the live object into the goal, or deletes it if there is none. */
export function writeFor(live: KubeObject, goal: KubeObject | undefined): Write {
  // The version makes the server refuse the write if anyone has written since the object was read and checked.
  const { uid = "", resourceVersion = "" } = live.metadata;
  if (!goal) {
    return {
      method: "DELETE",
      body: { preconditions: { uid, resourceVersion }, propagationPolicy: "Background" },
    };
  }
  const patch = mergePatch(live, goal) as JsonObject;
  return {
    method: "PATCH",
    body: { ...patch, metadata: { ...(patch.metadata as JsonObject), resourceVersion } },
  };
}

/** RFC 7386. It works on every kind, and names only what differs. */
function mergePatch(from: Json | undefined, to: Json): Json {
  if (!isJsonObject(from) || !isJsonObject(to)) return to;
  const patch: JsonObject = {};
  for (const key of new Set([...Object.keys(from), ...Object.keys(to)])) {
    const [old, wanted] = [own(from, key), own(to, key)];
    if (!equalJson(old, wanted)) setOwn(patch, key, wanted === undefined ? null : mergePatch(old, wanted));
  }
  return patch;
}
