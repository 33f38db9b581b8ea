import { SpoorError } from "@spoor/core/general/errors";
import { isJsonObject, type Json, type JsonObject, stringifyJson } from "@spoor/core/general/json";
import { asKubeObject, type KubeObject } from "@spoor/core/objects/object";
import { apiVersionOf, type Resource } from "@spoor/core/objects/resource";
import { quoted } from "@spoor/core/general/suggest";
import { ApiError } from "../api-error.ts";
import { jsonOf, type KubeResponse } from "../client.ts";
import type { Connection } from "../connection.ts";
import { findTypes, type TypeName } from "../find-type.ts";
import { pathOf } from "../http-cluster-api.ts";
import { checkName } from "../selectors.ts";
import { MEDIA_TYPES, type PatchType } from "./media-type.ts";

export interface PatchTarget extends TypeName {
  name: string;
  /** By default, the context's. */
  namespace?: string | undefined;
}

export interface PatchSettings {
  /** By default, the one that works. `apply` is server-side apply. */
  type?: PatchType | undefined;
  /** Such as `status` or `scale`. */
  subresource?: string | undefined;
  /** The server works out the result, and stores nothing. */
  dryRun?: boolean | undefined;
  /** By default, `spoor`. */
  fieldManager?: string | undefined;
  /** Takes over the fields that other managers own, in an `apply`. */
  force?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface Written {
  object: KubeObject;
  type: PatchType;
  warnings: string[];
}

/** The URL of one object, or of a subresource of it. */
export interface Endpoint {
  resource: Resource;
  read(): Promise<KubeObject>;
  write(type: PatchType, patch: Json): Promise<Written>;
  /** Adds the identity that a server-side apply needs. */
  asManifest(patch: JsonObject, live: KubeObject | undefined): JsonObject;
}

export async function openEndpoint(
  { api, client, namespace: usual }: Connection,
  target: PatchTarget,
  {
    subresource,
    dryRun,
    fieldManager = "spoor",
    force,
    signal = new AbortController().signal,
  }: PatchSettings,
): Promise<Endpoint> {
  const { name } = target;
  const namespace = target.namespace || usual;
  checkName(name, "name");
  checkName(namespace, "namespace");
  if (subresource) checkName(subresource, "name");
  const [resource, another] = findTypes(target, await api.discover(signal)) as [Resource, Resource?];
  if (another)
    throw new SpoorError("invalid", `${quoted(target.kind)} is several kinds`, { hint: "Name one." });
  const path = pathOf(resource, namespace, name) + (subresource ? `/${encodeURIComponent(subresource)}` : "");

  function explain(error: unknown): never {
    // For a path that it does not serve, the server names no object.
    const isUnserved =
      error instanceof ApiError && error.code === 404 && !error.message.endsWith('" not found');
    if (!isUnserved) throw error instanceof ApiError ? withoutEcho(error) : error;
    const what = subresource ? `the subresource ${quoted(subresource)} of ` : "";
    throw new SpoorError(
      "invalid",
      `the server does not serve ${what}${resource.kind} in ${apiVersionOf(resource)}`,
      {
        cause: error,
        hint: `\`kubectl get --raw ${pathOf(resource).replace(/\/[^/]+$/, "")}\` lists what that version has.`,
      },
    );
  }

  return {
    resource,
    read: async () => asKubeObject(jsonOf(await client.request({ path, signal }).catch(explain))),
    async write(type, patch) {
      const query = { fieldManager, dryRun: dryRun ? "All" : undefined, force: force || undefined };
      const headers = { "content-type": MEDIA_TYPES[type] };
      const request = { method: "PATCH", path, query, headers, body: stringifyJson(patch), signal };
      const response = await client.request(request).catch(explain);
      return { object: asKubeObject(jsonOf(response)), type, warnings: warningsOf(response) };
    },
    asManifest: (patch, live) => ({
      apiVersion: live?.apiVersion ?? apiVersionOf(resource),
      kind: live?.kind ?? resource.kind,
      ...patch,
      // A saved object has them, and the server refuses to apply one that does.
      metadata: { name, ...(isJsonObject(patch.metadata) && patch.metadata), managedFields: null },
    }),
  };
}

/** Such as `299 - "unknown field \"spec.replica\""`, the only sign of a misspelt field. */
function warningsOf({ headers }: KubeResponse): string[] {
  const quotedTexts = (headers.warning ?? "").matchAll(/\d{3} \S+ "((?:[^"\\]|\\.)*)"/g);
  return [...quotedTexts].map(([, text]) => text!.replaceAll(/\\(.)/g, "$1"));
}

/** When a value has the wrong type, the server quotes the whole patched object, a Secret's data included. */
function withoutEcho(error: ApiError): ApiError {
  const message = error.status?.message;
  const echo = /^.{0,20}?patch: Invalid value: "[^"\\]*(?:\\.[^"\\]*)*": /;
  if (typeof message !== "string" || !echo.test(message)) return error;
  const cause = { field: "patch", message: message.replace(echo, "") };
  return new ApiError(error.code, {
    reason: "Invalid",
    message: `patch: ${cause.message}`,
    details: { causes: [cause] },
  });
}
