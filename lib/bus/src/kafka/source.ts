import { type Clock, SECOND, systemClock } from "@spoor/core/general/clock";
import type { Logger } from "@spoor/core/general/logger";
import type { MessageSource } from "../bus.ts";
import { createClient, type KafkaConnection } from "./client.ts";
import { explainKafkaError, rootCause } from "./errors.ts";
import { Member, type MemberSettings, type SourceStatus } from "./member.ts";
import { prepareTopic } from "./topic.ts";

export interface KafkaSourceOptions extends KafkaConnection {
  topics: readonly string[];
  group: string;
  flushIntervalMs: number;
  logger: Logger;
  maxFlushBytes?: number | undefined;
  sessionTimeoutMs?: number | undefined;
  clock?: Clock;
}

export interface KafkaSource extends MessageSource {
  status(): SourceStatus;
}

/**
 * A member of a consumer group. Wrong settings fail here, and missing topics are created. `consume` outlasts
 * any outage of the brokers, and rejects for what waiting cannot mend. It holds connections only while it runs.
 */
export async function createKafkaSource(options: KafkaSourceOptions): Promise<KafkaSource> {
  const { topics, group, flushIntervalMs, logger, clock = systemClock } = options;
  const { maxFlushBytes = 32 * 2 ** 20, sessionTimeoutMs = 30 * SECOND } = options;
  const settings: MemberSettings = {
    topics,
    group,
    flushIntervalMs,
    maxFlushBytes,
    sessionTimeoutMs,
    logger,
    clock,
  };
  const kafka = createClient(options, logger);
  try {
    for (const topic of topics) await prepareTopic(kafka, topic, logger);
  } catch (error) {
    throw explainKafkaError(error, options);
  }
  let member: Member | undefined;

  return {
    status: () => member?.status() ?? { inGroup: false, lagRecords: 0, lagSeconds: 0 },
    async consume(handler, signal) {
      while (!signal.aborted) {
        member = new Member(kafka, settings);
        try {
          await member.run(handler, signal);
        } catch (error) {
          if (signal.aborted) return;
          const explained = explainKafkaError(error, options);
          // An error that kafkajs did not make, such as one from unpacking, would only happen again.
          const mayPass = explained.kind === "unavailable" && rootCause(error).name.startsWith("KafkaJS");
          if (!mayPass) throw explained;
          logger.warn({ error: explained.message }, "left the consumer group, and will rejoin");
          await clock.sleep(SECOND * (1 + clock.random()), signal);
        }
      }
    },
  };
}
