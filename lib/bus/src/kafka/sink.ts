import { SpoorError } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import type { ClusterRecord } from "@spoor/core/changes/record";
import type { RecordSink } from "../bus.ts";
import { encodeMessages } from "../codec.ts";
import { createClient, type KafkaConnection, RETRY } from "./client.ts";
import { explainKafkaError, rootCause } from "./errors.ts";
import { CompressionTypes, Partitioners } from "./kafkajs.ts";
import { MAX_MESSAGE_BYTES, prepareTopic, type TopicLimits } from "./topic.ts";

export interface KafkaSinkOptions extends KafkaConnection {
  topic: string;
  logger: Logger;
}

export interface KafkaSink extends RecordSink {
  close(): Promise<void>;
}

/** For the key, the batch's header and gzip's framing. */
const OVERHEAD_BYTES = 2048;
/** Below this, even stubs would not fit, and records had better wait until the topic is mended. */
const MIN_LIMIT_BYTES = 4096;
const EXCEEDED_LIMITS = new Map<string, keyof TopicLimits>([
  ["MESSAGE_TOO_LARGE", "messageBytes"],
  ["RECORD_LIST_TOO_LARGE", "segmentBytes"],
]);

/** Connects, and creates the topic if it is missing. A send that fails leaves the sink usable. */
export async function createKafkaSink(options: KafkaSinkOptions): Promise<KafkaSink> {
  const { topic, logger } = options;
  const kafka = createClient(options, logger);
  const producer = kafka.producer({
    // kafkajs reuses sequence numbers after a failure, and the broker then drops new records as duplicates.
    idempotent: false,
    allowAutoTopicCreation: false,
    createPartitioner: Partitioners.DefaultPartitioner,
    retry: RETRY,
  });
  const explain = (error: unknown): never => {
    throw explainKafkaError(error, options);
  };

  let limits = await prepareTopic(kafka, topic, logger).catch(explain);
  await producer.connect().catch(explain);

  async function send(
    cluster: string,
    records: readonly ClusterRecord[],
    cap = MAX_MESSAGE_BYTES,
  ): Promise<void> {
    const tried = Math.min(cap, limits.messageBytes);
    if (tried < MIN_LIMIT_BYTES) {
      // The next try must see it if the setting has been mended.
      limits = await prepareTopic(kafka, topic, logger);
      throw new SpoorError(
        "invalid",
        `the topic ${topic} takes no message of even ${MIN_LIMIT_BYTES} bytes`,
        {
          hint: `Set its max.message.bytes and segment.bytes to at least ${MAX_MESSAGE_BYTES}.`,
        },
      );
    }
    try {
      // The limit is on a whole request's batch, so each message goes alone, and after the one before.
      for (const bytes of encodeMessages(records, { maxBytes: tried - OVERHEAD_BYTES })) {
        const value = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
        const messages = [{ key: cluster, value }];
        await producer.send({ topic, messages, acks: -1, compression: CompressionTypes.GZIP });
      }
    } catch (error) {
      const { type = "" } = rootCause(error);
      // It was deleted. The caller's next try finds a new one.
      if (type === "UNKNOWN_TOPIC_OR_PARTITION") limits = await prepareTopic(kafka, topic, logger);
      const exceeded = EXCEEDED_LIMITS.get(type);
      if (!exceeded) throw error;
      limits = await prepareTopic(kafka, topic, logger);
      // Without the right to read the limit, halving finds it.
      const limit = limits[exceeded] < tried ? limits[exceeded] : tried >> 1;
      // Only `messageBytes` applies to later sends, as most large objects fit in a segment once they are compressed.
      limits[exceeded] = limit;
      logger.warn(
        { topic, refusal: type, limit },
        "the topic refused a message; objects over the limit become stubs",
      );
      await send(cluster, records, limit);
    }
  }

  return {
    send: (cluster, records) => send(cluster, records).catch(explain),
    close: () => producer.disconnect(),
  };
}
