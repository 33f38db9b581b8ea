import { type RecordSink, RecordTooLargeError } from "@spoor/bus/bus";
import { type Clock, SECOND } from "@spoor/core/general/clock";
import { messageOf, SpoorError } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import type { ClusterRecord } from "@spoor/core/changes/record";
import { backOffMs } from "@spoor/core/general/back-off";
import { Wakeup } from "./wakeup.ts";

const MAX_BYTES = 1024 * 1024;
/** Roughly what a record weighs without its objects. */
const RECORD_BYTES = 300;

export interface Batching {
  /** How long a record waits for others to share its send. */
  lingerMs: number;
  /** The cap on one send, and on what waits for the next. A single record may exceed it. */
  maxBytes?: number;
}

export interface OutboxOptions extends Batching {
  cluster: string;
  sink: RecordSink;
  clock: Clock;
  logger: Logger;
}

export interface PushOptions {
  /** Called in order, once the record is durable. */
  onAcknowledged?: () => void;
  /** Not worth a send of its own: it waits for the next record that is. */
  lazy?: boolean;
}

/** One cluster's records on their way to the bus: in order, one send at a time, retried until acknowledged. */
export class Outbox {
  readonly counters = { records: 0, bytes: 0, failures: 0 };
  readonly #options: OutboxOptions;
  readonly #maxBytes: number;
  readonly #queue: (PushOptions & { record: ClusterRecord; bytes: number })[] = [];
  readonly #due = new Wakeup();
  readonly #run: string;
  #serial = 0;
  #queuedBytes = 0;
  #dueAt = Infinity;
  #isClosed = false;
  #waiting: (() => void)[] = [];

  constructor(options: OutboxOptions) {
    this.#options = options;
    this.#maxBytes = options.maxBytes ?? MAX_BYTES;
    this.#run = Math.floor(options.clock.random() * 2 ** 50).toString(36);
  }

  get queuedBytes(): number {
    return this.#queuedBytes;
  }

  /** How far it is past full. Until then, this is negative. */
  get excessBytes(): number {
    return this.#queuedBytes - this.#maxBytes;
  }

  /** Never refuses, so that a caller's records stay together. Await `room` before reading more. It numbers the record. */
  push(record: ClusterRecord, options: PushOptions = {}): void {
    record.run = this.#run;
    record.serial = this.#serial += 1;
    // The clock may have been set back while the request was open.
    record.opened = Math.min(record.opened, record.time);
    const bytes = sizeOf(record);
    this.#queue.push({ record, bytes, ...options });
    this.#queuedBytes += bytes;
    if (this.#queuedBytes >= this.#maxBytes) this.hurry();
    else if (!options.lazy && this.#dueAt === Infinity) {
      this.#dueAt = this.#options.clock.monotonic() + this.#options.lingerMs;
      this.#due.wake();
    }
  }

  /** Resolves once the outbox is not full, or the signal aborts. Callers are served in turn. */
  async room(signal: AbortSignal): Promise<void> {
    if (this.#queuedBytes < this.#maxBytes || signal.aborted) return;
    await new Promise<void>((resolve) => {
      const proceed = (): void => {
        signal.removeEventListener("abort", proceed);
        resolve();
      };
      signal.addEventListener("abort", proceed);
      this.#waiting.push(proceed);
    });
  }

  /** Cuts the linger short. */
  hurry(): void {
    this.#dueAt = -Infinity;
    this.#due.wake();
  }

  /** Makes `run` end once all is acknowledged. */
  close(): void {
    this.#isClosed = true;
    this.hurry();
  }

  /** Sends until closed and empty. The signal gives up on what is left, even in the middle of a send. */
  async run(abandon: AbortSignal): Promise<void> {
    const abandoned = new Promise((resolve) => abandon.addEventListener("abort", resolve));
    await Promise.race([this.#sendAll(abandon), abandoned]);
  }

  async #sendAll(abandon: AbortSignal): Promise<void> {
    const { clock } = this.#options;
    while (!abandon.aborted) {
      if (this.#queue.length === 0) {
        if (this.#isClosed) return;
        this.#dueAt = Infinity;
      }
      const waitMs = this.#isClosed ? 0 : this.#dueAt - clock.monotonic();
      if (waitMs > 0) await this.#due.wait(clock, waitMs, abandon);
      else await this.#sendNext(abandon);
    }
  }

  async #sendNext(abandon: AbortSignal): Promise<void> {
    let count = 0;
    let bytes = 0;
    for (const entry of this.#queue) {
      if (count > 0 && bytes + entry.bytes > this.#maxBytes) break;
      count++;
      bytes += entry.bytes;
    }
    const batch = this.#queue.splice(0, count);
    this.#queuedBytes -= bytes;
    if (this.#queue.length === 0) this.#dueAt = Infinity;
    if (this.#queuedBytes < this.#maxBytes) for (const proceed of this.#waiting.splice(0)) proceed();

    const records = batch.map((entry) => entry.record);
    if (!(await this.#deliver(records, abandon))) return;
    this.counters.records += count;
    this.counters.bytes += bytes;
    for (const entry of batch) entry.onAcknowledged?.();
  }

  async #deliver(records: ClusterRecord[], abandon: AbortSignal): Promise<boolean> {
    const { cluster, sink, clock, logger } = this.#options;
    let logged: string | undefined;
    for (let failures = 1; !abandon.aborted; failures++) {
      try {
        await sink.send(cluster, records);
        if (logged !== undefined) logger.info({ cluster }, "sending records again");
        return !abandon.aborted;
      } catch (error) {
        this.counters.failures++;
        const reason = messageOf(error);
        if (error instanceof RecordTooLargeError) {
          logger.error(
            { cluster, reason, hint: error.hint },
            "a record is lost, as the bus can never take it",
          );
          records = records.flatMap((record) => (record === error.record ? noticeOfLoss(record) : record));
          continue;
        }
        if (reason !== logged) this.#logFailure(error);
        logged = reason;
        await clock.sleep(backOffMs(clock, failures, 200, 10 * SECOND), abandon);
      }
    }
    return false;
  }

  /** Records wait out a refusal too: it would meet every one of them, and the cursors must not move past them. */
  #logFailure(error: unknown): void {
    const { cluster, logger } = this.#options;
    const known = error instanceof SpoorError ? error : undefined;
    const fields = { cluster, reason: messageOf(error), hint: known?.hint };
    if (!known || known.kind === "unavailable") logger.warn(fields, "cannot send records; retrying");
    else logger.error(fields, "the bus refuses records; nothing is recorded until that is mended");
  }
}

/**
 * What is sent in place of a lost event or page: a bookmark that vouches for no earlier version, so that the processor
 * opens a gap at once. If that is refused too, the next event shows the loss, as its `prev` was never seen.
 */
function noticeOfLoss(lost: ClusterRecord): ClusterRecord[] {
  if (lost.record !== "page" && !(lost.record === "event" && lost.snapshot)) return [];
  const { type, range, rv, opened, time, clusterUid, run, serial } = lost;
  return [{ record: "event", type, range, prev: rv, rv, opened, time, clusterUid, run, serial }];
}

function sizeOf(record: ClusterRecord): number {
  if ("snapshots" in record)
    return record.snapshots.reduce((sum, { text }) => sum + text.length, RECORD_BYTES);
  return RECORD_BYTES + ("snapshot" in record ? (record.snapshot?.text.length ?? 0) : 0);
}
