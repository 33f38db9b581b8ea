import { SECOND } from "@spoor/core/general/clock";
import { isKind, SpoorError } from "@spoor/core/general/errors";
import { keyOf } from "@spoor/core/changes/key-range";
import { ApiError } from "@spoor/kube/api-error";
import { jsonOf, type KubeClient } from "@spoor/kube/client";
import { type CursorStore, parseCursor } from "./cursor.ts";

const DATA_KEY = "cursor.json";
/** The last save must fit into a Pod's grace period. */
const TIMEOUT_MS = 10 * SECOND;

/** Needs `get` and `patch` on the ConfigMap, and `create` unless it exists. Its other keys are left alone. */
export function configMapCursors(
  client: KubeClient,
  metadata: { namespace: string; name: string },
): CursorStore {
  const key = keyOf(metadata);
  const collection = `/api/v1/namespaces/${encodeURIComponent(metadata.namespace)}/configmaps`;
  const path = `${collection}/${encodeURIComponent(metadata.name)}`;
  return {
    ownObject: { type: "configmaps", key },
    async load() {
      try {
        const response = await client.request({ path, timeoutMs: TIMEOUT_MS });
        const text = (jsonOf(response) as { data?: Record<string, string> }).data?.[DATA_KEY];
        return text ? parseCursor(text, `the ConfigMap ${key}`) : undefined;
      } catch (error) {
        if (isKind(error, "not-found")) return undefined;
        if (!(error instanceof ApiError && error.code === 403)) throw error;
        throw new SpoorError("denied", `cannot read the cursor: ${error.message}`, {
          hint: `Grant get, patch and create on the ConfigMap ${key}.`,
        });
      }
    },
    async save(cursor) {
      const data = { [DATA_KEY]: JSON.stringify(cursor) };
      const write = { body: JSON.stringify({ metadata, data }), timeoutMs: TIMEOUT_MS };
      try {
        const headers = { "content-type": "application/merge-patch+json" };
        await client.request({ method: "PATCH", path, headers, ...write });
      } catch (error) {
        if (!isKind(error, "not-found")) throw error;
        await client.request({ method: "POST", path: collection, ...write });
      }
    },
  };
}
