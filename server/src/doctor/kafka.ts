import { createClient, type KafkaConnection } from "@spoor/bus/kafka/client";
import { explainKafkaError } from "@spoor/bus/kafka/errors";
import { MAX_MESSAGE_BYTES, prepareTopic } from "@spoor/bus/kafka/topic";
import { silentLogger } from "@spoor/core/general/logger";
import { ok, type Verdict, warning } from "./finding.ts";

/** It creates no topic and sends nothing, so it cannot prove the rights to write and to read. */
export async function* checkTopic(connection: KafkaConnection, topic: string): AsyncGenerator<Verdict> {
  const kafka = createClient(connection, silentLogger);
  const admin = kafka.admin();
  try {
    await admin.connect();
    if (!(await admin.listTopics()).includes(topic)) {
      yield warning(
        `the topic ${topic} is missing, or hidden from this user`,
        "Check its name and the user's rights. A collector or processor that may create it does so.",
      );
      return;
    }
    const { messageBytes, segmentBytes } = await prepareTopic(kafka, topic, silentLogger);
    if (messageBytes < MAX_MESSAGE_BYTES) {
      yield warning(
        `on the topic ${topic}, an object over ${messageBytes} bytes becomes a stub`,
        `Set max.message.bytes=${MAX_MESSAGE_BYTES} on it, and grant DescribeConfigs.`,
      );
    } else if (segmentBytes < MAX_MESSAGE_BYTES) {
      yield warning(
        `on the topic ${topic}, an object that compresses to over ${segmentBytes} bytes becomes a stub`,
        `Set segment.bytes to at least ${MAX_MESSAGE_BYTES} on it.`,
      );
    } else yield ok(`the topic ${topic} has the right settings`);
  } catch (error) {
    throw explainKafkaError(error, connection);
  } finally {
    await admin.disconnect();
  }
}
