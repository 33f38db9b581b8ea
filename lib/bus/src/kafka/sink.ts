import type { Logger } from "@spoor/core/general/logger";
import type { ClusterRecord } from "@spoor/core/changes/record";
import type { RecordSink } from "../bus.ts";
import { encodeMessages } from "../codec.ts";
import { createClient, type KafkaConnection, RETRY } from "./client.ts";
import { explainKafkaError, rootCause } from "./errors.ts";
import { CompressionTypes, Partitioners } from "./kafkajs.ts";
import { MAX_MESSAGE_BYTES, prepareTopic } from "./topic.ts";

export interface KafkaSinkOptions extends KafkaConnection {
  topic: string;
  logger: Logger;
}

export interface KafkaSink extends RecordSink {
  close(): Promise<void>;
}

/** For the key, the batch's header and gzip's framing. */
const OVERHEAD_BYTES = 2048;
const MIN_LIMIT_BYTES = 16 * 1024;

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
  const readLimit = async (): Promise<number> =>
    Math.min(MAX_MESSAGE_BYTES, await prepareTopic(kafka, topic, logger));
  const explain = (error: unknown): never => {
    throw explainKafkaError(error, options);
  };

  let limit = await readLimit().catch(explain);
  await producer.connect().catch(explain);

  async function send(cluster: string, records: readonly ClusterRecord[]): Promise<void> {
    const tried = limit;
    try {
      // The limit is on a whole request's batch, so each message goes alone, and after the one before.
      for (const bytes of encodeMessages(records, { maxBytes: tried - OVERHEAD_BYTES })) {
        const value = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
        const messages = [{ key: cluster, value }];
        await producer.send({ topic, messages, acks: -1, compression: CompressionTypes.GZIP });
      }
    } catch (error) {
      const { type } = rootCause(error);
      // It was deleted. The caller's next try finds a new one.
      if (type === "UNKNOWN_TOPIC_OR_PARTITION") limit = await readLimit();
      if (type !== "MESSAGE_TOO_LARGE" || tried <= MIN_LIMIT_BYTES) throw error;
      // The limit was lowered, or cannot be read.
      const stated = await readLimit();
      limit = stated < tried ? stated : tried >> 1;
      logger.warn({ topic, limit }, "the topic refused a message; objects over the new limit become stubs");
      await send(cluster, records);
    }
  }

  return {
    send: (cluster, records) => send(cluster, records).catch(explain),
    close: () => producer.disconnect(),
  };
}
