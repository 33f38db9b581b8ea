import { SpoorError } from "../general/errors.ts";
import { isJsonObject, type Json, type JsonObject } from "../general/json.ts";

export type ObjectMeta = JsonObject & {
  name: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
};

export type KubeObject = JsonObject & { apiVersion: string; kind: string; metadata: ObjectMeta };

/** Checks the few fields by which Spoor identifies an object. All others may hold anything. */
export function asKubeObject(value: Json | undefined): KubeObject {
  if (!isJsonObject(value)) throw notAnObject("it is not a mapping");
  const { apiVersion, kind, metadata } = value;
  if (typeof apiVersion !== "string" || !apiVersion) throw notAnObject("it has no apiVersion");
  if (typeof kind !== "string" || !kind) throw notAnObject("it has no kind");
  if (!isJsonObject(metadata) || typeof metadata.name !== "string" || !metadata.name) {
    throw notAnObject("it has no metadata.name");
  }
  for (const field of ["namespace", "uid", "resourceVersion"]) {
    if (metadata[field] !== undefined && typeof metadata[field] !== "string") {
      throw notAnObject(`its metadata.${field} is not a string`);
    }
  }
  return value as KubeObject;
}

function notAnObject(reason: string): SpoorError {
  return new SpoorError("invalid", `not a Kubernetes object: ${reason}`);
}

/** `apps` for `apps/v1`; the core group is the empty string. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf("/")));
}
