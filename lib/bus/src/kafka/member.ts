import { backOffMs } from "@spoor/core/general/back-off";
import { type Clock, SECOND } from "@spoor/core/general/clock";
import { messageOf } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import type { Consumer, EachBatchPayload, Kafka } from "kafkajs";
import type { BatchHandler } from "../bus.ts";
import { Backlog, type Flush } from "./backlog.ts";
import { RETRY } from "./client.ts";

export interface MemberSettings {
  topics: readonly string[];
  group: string;
  flushIntervalMs: number;
  /** Flush early at this many unpacked bytes. Twice this is held, as fetching goes on during a flush. */
  maxFlushBytes: number;
  /** How long after a member dies or freezes its partitions move to another. */
  sessionTimeoutMs: number;
  logger: Logger;
  clock: Clock;
}

export interface SourceStatus {
  /** Whether it has joined, and the broker has answered a heartbeat within the session's timeout. */
  inGroup: boolean;
  /** Kafka records, so messages, not yet handled in this member's partitions, as of its latest fetch. */
  lagRecords: number;
  /** The age of the oldest of them. */
  lagSeconds: number;
  /** Why the handler's latest try failed, if it did. */
  failure?: string | undefined;
}

/** Compressed bytes, which unpack to some sixteen times as many. A larger message still comes, alone. */
const FETCH_BYTES = 512 * 1024;

/**
 * One life of a kafkajs consumer. Its fetch loop only fills a backlog, and so keeps sending heartbeats, while a
 * second loop hands the backlog over. Nothing that the handler or a commit throws passes through kafkajs.
 */
export class Member {
  readonly #settings: MemberSettings;
  readonly #consumer: Consumer;
  readonly #heartbeatMs: number;
  /** Replaced at each rebalance, when kafkajs goes back to the committed offsets. */
  #backlog = new Backlog();
  #heardAt = -Infinity;
  #failure: string | undefined;
  #crash: Error | undefined;
  #stopping = false;
  #changed = new AbortController();

  constructor(kafka: Kafka, settings: MemberSettings) {
    this.#settings = settings;
    this.#heartbeatMs = Math.min(3 * SECOND, settings.sessionTimeoutMs / 6);
    this.#consumer = kafka.consumer({
      groupId: settings.group,
      sessionTimeout: settings.sessionTimeoutMs,
      heartbeatInterval: this.#heartbeatMs,
      maxWaitTimeInMs: Math.min(SECOND, this.#heartbeatMs),
      maxBytes: FETCH_BYTES,
      maxBytesPerPartition: FETCH_BYTES,
      allowAutoTopicCreation: false,
      // Its own restart cannot be cancelled.
      retry: { ...RETRY, restartOnFailure: () => Promise.resolve(false) },
    });
    this.#listen();
  }

  status(): SourceStatus {
    const { clock, sessionTimeoutMs } = this.#settings;
    const inGroup = clock.monotonic() - this.#heardAt < sessionTimeoutMs;
    return { inGroup, ...this.#backlog.lag(clock.now()), failure: this.#failure };
  }

  /** Resolves after the signal aborts, and rejects when the consumer crashes. A running handler is awaited. */
  async run(handler: BatchHandler, signal: AbortSignal): Promise<void> {
    const stop = (): void => {
      this.#stopping = true;
      this.#notify();
    };
    signal.addEventListener("abort", stop);
    try {
      await this.#consumer.connect();
      // Otherwise a new group, or one whose offset has expired, would skip all that is there.
      await this.#consumer.subscribe({ topics: [...this.#settings.topics], fromBeginning: true });
      await this.#consumer.run({
        autoCommit: false,
        eachBatchAutoResolve: false,
        eachBatch: (payload) => this.#receive(payload),
      });
      while (!this.#stopping) await this.#flushWhenDue(handler);
      if (this.#crash) throw this.#crash;
    } finally {
      signal.removeEventListener("abort", stop);
      stop();
      await this.#consumer.disconnect();
      this.#heardAt = -Infinity;
    }
  }

  #listen(): void {
    const { events } = this.#consumer;
    const { clock, logger } = this.#settings;
    this.#consumer.on(events.GROUP_JOIN, ({ payload }) => {
      logger.info({ partitions: payload.memberAssignment }, "joined the consumer group");
      this.#backlog = new Backlog();
      this.#failure = undefined;
      this.#heardAt = clock.monotonic();
      this.#notify();
    });
    this.#consumer.on(events.HEARTBEAT, () => (this.#heardAt = clock.monotonic()));
    this.#consumer.on(events.CRASH, ({ payload }) => {
      this.#crash = payload.error;
      this.#heardAt = -Infinity;
      this.#stopping = true;
      this.#notify();
    });
  }

  async #receive(payload: EachBatchPayload): Promise<void> {
    while (this.#isFull() && !this.#stopping && payload.isRunning()) {
      await this.#pause(this.#heartbeatMs);
      // This throws during a rebalance, which is how kafkajs learns to rejoin.
      await payload.heartbeat();
    }
    if (this.#stopping || this.#isFull()) return;
    this.#backlog.add(payload.batch, this.#settings.clock.monotonic());
    // This moves only the place of the next fetch.
    payload.resolveOffset(payload.batch.lastOffset());
    this.#notify();
  }

  async #flushWhenDue(handler: BatchHandler): Promise<void> {
    const { clock, flushIntervalMs } = this.#settings;
    const backlog = this.#backlog;
    const wait = backlog.open ? backlog.open.openedAt + flushIntervalMs - clock.monotonic() : 60 * SECOND;
    const flush = wait <= 0 || this.#isFull() ? backlog.take() : undefined;
    if (!flush) return this.#pause(wait);
    this.#notify();

    // After a rebalance these messages come again from the broker, perhaps to another member.
    for (let failures = 1; backlog === this.#backlog && !this.#stopping; failures++) {
      try {
        await handler(flush.messages);
      } catch (error) {
        await this.#backOff(error, failures);
        continue;
      }
      this.#failure = undefined;
      if (backlog === this.#backlog) await this.#commit(flush);
      return backlog.markHandled(flush);
    }
  }

  async #backOff(error: unknown, failures: number): Promise<void> {
    const { clock, logger } = this.#settings;
    this.#failure = messageOf(error);
    logger.error({ error: this.#failure }, "a batch failed, and will be tried again");
    const until = clock.monotonic() + backOffMs(clock, failures, 200, 10 * SECOND);
    while (clock.monotonic() < until && !this.#stopping) await this.#pause(until - clock.monotonic());
  }

  /** An evicted member's commit fails, and it rejoins at its next heartbeat. That costs only duplicates. */
  async #commit({ stretches }: Flush): Promise<void> {
    try {
      await this.#consumer.commitOffsets([...stretches.values()]);
    } catch (error) {
      this.#settings.logger.warn(
        { error: messageOf(error) },
        "could not commit offsets; messages may come again",
      );
    }
  }

  #isFull(): boolean {
    return (this.#backlog.open?.bytes ?? 0) >= this.#settings.maxFlushBytes;
  }

  /** Ends early when anything changes. */
  #pause(ms: number): Promise<void> {
    return this.#settings.clock.sleep(ms, this.#changed.signal);
  }

  #notify(): void {
    const waiting = this.#changed;
    this.#changed = new AbortController();
    // With a reason, no exception and its stack trace are made.
    waiting.abort("changed");
  }
}
