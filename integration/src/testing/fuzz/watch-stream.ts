import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { SpoorError } from "@spoor/core/general/errors";
import { readEvents } from "@spoor/kube/read-events";
import { CONFIG_MAPS } from "@spoor/kube/testing/fixtures";

/** Whatever a server sends, the reader gives the same events or the same clear failure, in chunks of any size. */
export async function readWatchStream(text: string): Promise<void> {
  const bytes = Buffer.from(text);
  assert.deepEqual(await outcomeOf(bytes, 1 + (bytes.length >> 4)), await outcomeOf(bytes, bytes.length));
}

async function outcomeOf(bytes: Buffer, chunkBytes: number): Promise<unknown[]> {
  const chunks: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += chunkBytes) chunks.push(bytes.subarray(at, at + chunkBytes));
  const outcome: unknown[] = [];
  try {
    for await (const events of readEvents(Readable.from(chunks), CONFIG_MAPS)) {
      for (const event of events) {
        assert(event.rv, "a watch cannot resume from an event without a version");
        outcome.push(event.type === "BOOKMARK" ? event : { ...event, snapshot: event.snapshot.text });
      }
    }
  } catch (error) {
    if (!(error instanceof SpoorError)) throw error;
    outcome.push(error.message);
  }
  return outcome;
}
