/**
 * Messages that came while their cluster's archive was damaged. They wait here in order, and go in before any
 * later one: once a later version has been archived, an earlier one would be taken for a duplicate.
 */
import * as z from "zod";
import { HELD, heldKey, heldPrefix, numberOfKey } from "./keys.ts";
import type { BlobStore } from "./store/blob-store.ts";
import { parseStoredJson } from "./stored-file.ts";

export interface HeldMessage {
  topic: string;
  key: string;
  value: Uint8Array;
}

const BATCH_BYTES = 8 << 20;

const batchSchema = z.object({
  messages: z.array(z.object({ topic: z.string(), key: z.string(), valueBase64: z.string() })),
});

/** `after` is the number that the last call gave, and saves a listing. */
export async function holdMessages(
  store: BlobStore,
  messages: readonly HeldMessage[],
  { cluster, after }: { cluster: string; after: number | undefined },
): Promise<number> {
  let number = after ?? numberOfKey((await heldBatches(store, cluster)).at(-1) ?? "") ?? 0;
  // One at a time, so that a crash leaves no batch without those before it.
  for (const batch of inBatches(messages)) {
    const stored = batch.map(({ topic, key, value }) => ({
      topic,
      key,
      valueBase64: Buffer.from(value).toString("base64"),
    }));
    await store.create(heldKey(cluster, ++number), Buffer.from(JSON.stringify({ messages: stored })));
  }
  return number;
}

/** The keys of one cluster's batches, or of all clusters', oldest first. */
export async function heldBatches(store: BlobStore, cluster?: string): Promise<string[]> {
  const keys: string[] = [];
  for await (const { key } of store.list(cluster === undefined ? HELD : heldPrefix(cluster)))
    if (numberOfKey(key) !== undefined) keys.push(key);
  return keys.sort();
}

/** Gives nothing if another processor has taken the batch in meanwhile. */
export async function readHeldBatch(store: BlobStore, key: string): Promise<HeldMessage[]> {
  const blob = await store.get(key);
  const { messages = [] } = blob ? parseStoredJson(key, blob.bytes, batchSchema) : {};
  return messages.map(({ valueBase64, ...about }) => ({
    ...about,
    value: Buffer.from(valueBase64, "base64"),
  }));
}

function* inBatches(messages: readonly HeldMessage[]): Generator<HeldMessage[]> {
  let [batch, bytes]: [HeldMessage[], number] = [[], 0];
  for (const message of messages) {
    batch.push(message);
    bytes += message.value.length;
    if (bytes < BATCH_BYTES) continue;
    yield batch;
    [batch, bytes] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
