import type { Blob, BlobStore } from "../store/blob-store.ts";
import { checkKey, checkPrefix } from "../store/keys.ts";

/** `blobs` is exposed so that a test can look at the content, or damage it. */
export function createMemoryStore(): BlobStore & { blobs: Map<string, Blob> } {
  const blobs = new Map<string, Blob>();
  let writes = 0;

  async function swap(key: string, bytes: Uint8Array, expected: string | undefined) {
    if (blobs.get(checkKey(key))?.version !== expected) return undefined;
    const version = String(++writes);
    blobs.set(key, { bytes: new Uint8Array(bytes), version });
    return version;
  }

  return {
    location: "memory",
    blobs,
    async get(key) {
      const blob = blobs.get(checkKey(key));
      return blob && { bytes: new Uint8Array(blob.bytes), version: blob.version };
    },
    getRange: async (key, { start, end }) => blobs.get(checkKey(key))?.bytes.slice(start, end),
    create: (key, bytes) => swap(key, bytes, undefined),
    replace: swap,
    delete: async (key) => void blobs.delete(checkKey(key)),
    async *list(prefix) {
      checkPrefix(prefix);
      // Newest first, so that no caller comes to rely on an order.
      for (const [key, { version }] of [...blobs].reverse())
        if (key.startsWith(prefix)) yield { key, version };
    },
  };
}
