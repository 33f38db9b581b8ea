import { SpoorError } from "@spoor/core/general/errors";
import type { BusMessage, MessageSource, RecordSink } from "./bus.ts";
import { encodeMessages } from "./codec.ts";

export const MEMORY_TOPIC = "in-process";
/** Far above the 3 MiB that an API server accepts, so only an import can make a stub. */
const MAX_MESSAGE_BYTES = 32 * 2 ** 20;

interface Send {
  messages: BusMessage[];
  resolve(): void;
  reject(error: unknown): void;
}

/**
 * A bus that stores nothing: a send resolves once the handler has committed it, and rejects when the handler
 * does, so it is the sender who brings the messages again. Sends that arrive during a commit share the next one.
 */
export function createMemoryBus(): RecordSink & MessageSource {
  const waiting: Send[] = [];
  let wake: (() => void) | undefined;
  let stopped = false;

  return {
    async send(cluster, records) {
      if (stopped) throw stoppedError();
      const values = encodeMessages(records, { maxBytes: MAX_MESSAGE_BYTES });
      if (values.length === 0) return;
      const messages = values.map((value) => ({ topic: MEMORY_TOPIC, key: cluster, value }));
      await new Promise<void>((resolve, reject) => {
        waiting.push({ messages, resolve, reject });
        wake?.();
      });
    },

    async consume(handler, signal) {
      stopped = false;
      const onAbort = (): void => wake?.();
      signal.addEventListener("abort", onAbort);
      while (!signal.aborted) {
        const batch = waiting.splice(0);
        if (batch.length === 0) {
          await new Promise<void>((resolve) => (wake = resolve));
          continue;
        }
        try {
          await handler(batch.flatMap((send) => send.messages));
          for (const send of batch) send.resolve();
        } catch (error) {
          for (const send of batch) send.reject(error);
        }
      }
      signal.removeEventListener("abort", onAbort);
      // With nobody to commit them, senders would wait for ever.
      stopped = true;
      for (const send of waiting.splice(0)) send.reject(stoppedError());
    },
  };
}

function stoppedError(): SpoorError {
  return new SpoorError("unavailable", "the processor has stopped");
}
