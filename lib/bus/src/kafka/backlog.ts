import type { Batch } from "kafkajs";
import type { BusMessage } from "../bus.ts";

/** What one partition has in a flush. */
interface Stretch {
  topic: string;
  partition: number;
  /** Just after its last message. */
  offset: string;
  /** When its last message was sent. */
  sentAt: number;
}

export interface Flush {
  messages: BusMessage[];
  stretches: Map<string, Stretch>;
  bytes: number;
  /** When its first message was fetched, by the monotonic clock. */
  openedAt: number;
}

/** A message's wrappers take memory too, which matters when there are many small ones. */
const MESSAGE_OVERHEAD_BYTES = 256;

/** What has been fetched and not yet handled, during one assignment of partitions. */
export class Backlog {
  /** Being filled. */
  open: Flush | undefined;
  /** Of each partition: the next offset to handle, the end, and when what is not yet handled was sent. */
  #positions = new Map<string, { next: number; end: number; sentAt: number }>();

  add(batch: Batch, now: number): void {
    const { topic, partition, messages } = batch;
    const [first, last] = [messages[0], messages.at(-1)];
    if (!first || !last) return;
    const id = `${topic}/${partition}`;
    const known = this.#positions.get(id);
    const start = known && known.next < known.end ? known : { next: +first.offset, sentAt: +first.timestamp };
    this.#positions.set(id, { ...start, end: Number(batch.highWatermark) });

    const flush: Flush = (this.open ??= { messages: [], stretches: new Map(), bytes: 0, openedAt: now });
    for (const { key, value } of messages) {
      flush.messages.push({ topic, key: key?.toString() ?? "", value: value ?? new Uint8Array() });
      flush.bytes += (value?.length ?? 0) + MESSAGE_OVERHEAD_BYTES;
    }
    const offset = String(BigInt(batch.lastOffset()) + 1n);
    flush.stretches.set(id, { topic, partition, offset, sentAt: Number(last.timestamp) });
  }

  take(): Flush | undefined {
    const flush = this.open;
    this.open = undefined;
    return flush;
  }

  markHandled({ stretches }: Flush): void {
    for (const [id, { offset, sentAt }] of stretches) {
      const position = this.#positions.get(id);
      if (position) Object.assign(position, { next: Number(offset), sentAt });
    }
  }

  /** As of the latest fetch. */
  lag(now: number): { lagRecords: number; lagSeconds: number } {
    const behind = [...this.#positions.values()].filter(({ next, end }) => next < end);
    return {
      lagRecords: behind.reduce((sum, { next, end }) => sum + end - next, 0),
      lagSeconds: Math.max(0, ...behind.map(({ sentAt }) => (now - sentAt) / 1000)),
    };
  }
}
