import type { BusMessage } from "@spoor/bus/bus";
import { SpoorError } from "@spoor/core/general/errors";
import { z } from "zod";

// Only the envelope is checked. A bad key or value is a sender's fault, and belongs in the dead letters.
const kafkaEvent = z.object({
  eventSource: z.enum(["aws:kafka", "SelfManagedKafka", "aws:SelfManagedKafka"]),
  records: z.record(
    z.string(),
    z.array(z.object({ topic: z.string(), key: z.string().nullish(), value: z.string().nullish() })),
  ),
});

/** The messages of an MSK or self-managed Kafka event, each partition's in order. */
export function messagesOfEvent(event: unknown): BusMessage[] {
  const { data, error } = kafkaEvent.safeParse(event);
  if (error) {
    const { path, message } = error.issues[0]!;
    throw new SpoorError("invalid", `not a Kafka event: ${path.join(".") || "the event"}: ${message}`, {
      hint: "Invoke this function through an MSK or self-managed Kafka event source mapping.",
    });
  }
  return Object.values(data.records)
    .flat()
    .map(({ topic, key, value }) => ({
      topic,
      key: Buffer.from(key ?? "", "base64").toString(),
      value: Buffer.from(value ?? "", "base64"),
    }));
}
