import type { ClusterRecord } from "@spoor/core/changes/record";
import { SpoorError } from "@spoor/core/general/errors";

export const DEFAULT_TOPIC = "spoor.records";

/** The sending side of a bus. */
export interface RecordSink {
  /**
   * Resolves once the records are durable. Keep one send outstanding for each cluster: that is what keeps
   * them in order. After a rejection some may have arrived; send them all again, as duplicates are harmless.
   * An object too large for the bus is replaced by a stub. The rejection says what to do next: an `unavailable`
   * error may pass, a `RecordTooLargeError` concerns only its record, and any other lasts until someone mends a setting.
   */
  send(cluster: string, records: readonly ClusterRecord[]): Promise<void>;
}

/** One record does not fit in a message, even with stubs for its objects. The others can be sent without it. */
export class RecordTooLargeError extends SpoorError {
  readonly record: ClusterRecord;

  constructor(record: ClusterRecord, bytes: number) {
    super("invalid", `a ${record.record} record of ${bytes} bytes does not fit in a message`, {
      hint: "Raise the topic's max.message.bytes.",
    });
    this.record = record;
  }
}

/** Some of one cluster's records, still encoded: see `decodeMessage`. */
export interface BusMessage {
  topic: string;
  /** The cluster's name, as far as the sender is to be believed. */
  key: string;
  value: Uint8Array;
}

/** Resolves once the messages' effects are durable. Only then are they acknowledged. */
export type BatchHandler = (messages: readonly BusMessage[]) => Promise<void>;

/** The receiving side of a bus. */
export interface MessageSource {
  /**
   * Hands over one batch at a time, each cluster's messages in order, at least once. When the handler
   * rejects, the messages come again. Resolves after the signal aborts; rejects if it has to stop for good.
   */
  consume(handler: BatchHandler, signal: AbortSignal): Promise<void>;
}
