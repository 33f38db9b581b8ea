import type { BusMessage } from "@spoor/bus/bus";

const base64 = (content: Uint8Array | string) => Buffer.from(content).toString("base64");

/** As Lambda hands Kafka messages to a function, with a partition for each key. */
export function kafkaEvent(messages: readonly BusMessage[], eventSource = "aws:kafka") {
  const keys = [...new Set(messages.map(({ key }) => key))];
  const records: Record<string, object[]> = {};
  for (const [offset, { topic, key, value }] of messages.entries()) {
    const partition = keys.indexOf(key);
    const record = { topic, partition, offset, timestamp: 0, timestampType: "CREATE_TIME", headers: [] };
    (records[`${topic}-${partition}`] ??= []).push({ ...record, key: base64(key), value: base64(value) });
  }
  return { eventSource, bootstrapServers: "kafka.example:9092", records };
}

/** A GET through a function URL. */
export function urlEvent(target: string, headers: Record<string, string> = {}): any {
  const [rawPath, rawQueryString = ""] = target.split("?");
  const requestContext = { domainName: "function.example", http: { method: "GET" } };
  return { version: "2.0", rawPath, rawQueryString, headers, requestContext, isBase64Encoded: false };
}
