import { ArchiveReader } from "@spoor/archive/reader";
import { openStore } from "@spoor/archive/store/open";
import { createKafkaSource } from "@spoor/bus/kafka/source";
import { DEFAULT_TOPIC } from "@spoor/bus/bus";
import type { Address } from "@spoor/core/general/address";
import { SECOND, systemClock } from "@spoor/core/general/clock";
import { parseDuration } from "@spoor/core/general/time";
import { createProcessor } from "@spoor/processor/processor";
import type { Command } from "commander";
import { loadConfig } from "@spoor/server/config-file";
import { addKafkaOptions, kafkaConnection, type KafkaOptions, topicsToRead } from "../kafka-options.ts";
import { configOption, repeated, serverOption, withExamples } from "../options.ts";
import { type Health, serveHealth } from "@spoor/server/health";
import { runTasks, stopSignal } from "@spoor/server/lifetime";
import { createLogger, type LoggingOptions } from "@spoor/server/logging";
import { metric } from "@spoor/server/metrics";
import { startNotifying } from "@spoor/server/notifying";
import { damageOf, runIdleUpkeep, processorMetrics } from "@spoor/server/processing";
import { addLoggingOptions, listenOption, publicUrlOption } from "../server-options.ts";

interface ProcessorOptions extends KafkaOptions, LoggingOptions {
  archive: string;
  topic?: string[];
  group: string;
  flushInterval: number;
  sessionTimeout: number;
  config?: string;
  publicUrl?: string;
  listen?: Address;
}

export function define(command: Command): void {
  command
    .description("Turns the records on Kafka into an archive, and keeps it up. Run as many as you like.")
    .addOption(serverOption("--archive <place>", "a folder or s3://bucket/prefix").makeOptionMandatory())
    .addOption(
      serverOption("--flush-interval <duration>", "how long records gather before a commit")
        .argParser(parseDuration)
        .default(10 * SECOND, "10s"),
    )
    .addOption(configOption())
    .addOption(publicUrlOption())
    .addOption(listenOption("where to serve health and metrics"));
  addLoggingOptions(command);
  addKafkaOptions(command);
  for (const option of [
    serverOption(
      "--topic <names>",
      `repeatable; by default those of \`sources\`, or else ${DEFAULT_TOPIC}`,
    ).argParser(repeated),
    serverOption("--group <name>", "the consumer group; one for each archive").default("spoor"),
    serverOption("--session-timeout <duration>", "how soon a dead processor's clusters move to another")
      .argParser(parseDuration)
      .default(30 * SECOND, "30s"),
  ]) {
    command.addOption(option.helpGroup("Kafka:"));
  }
  withExamples(
    command,
    "spoor processor --brokers kafka:9092 --archive s3://fleet-history",
    "spoor processor --brokers kafka:9092 --archive ./history --topic spoor.prod --topic spoor.dev",
  );
  command.action(consume);
}

async function consume(options: ProcessorOptions): Promise<void> {
  const signal = stopSignal();
  const logger = createLogger(options);
  const config = await loadConfig(options.config);
  const connection = kafkaConnection(options);
  const topics = topicsToRead(options.topic, config);
  const store = await openStore(options.archive, { writing: true });
  const { group, flushInterval: flushIntervalMs, sessionTimeout: sessionTimeoutMs } = options;
  const source = await createKafkaSource({
    ...connection,
    topics,
    group,
    flushIntervalMs,
    sessionTimeoutMs,
    logger,
  });
  const processor = createProcessor({ store, config, clock: systemClock, logger });
  const notifying = await startNotifying({
    reader: new ArchiveReader(store),
    config,
    publicUrl: options.publicUrl,
    logger,
  });

  const health: Health = {
    whyNotReady() {
      const { inGroup, failure } = source.status();
      if (failure) return "the last commit failed";
      return inGroup ? damageOf(processor) : "it is not in its consumer group";
    },
    metrics: () => [
      metric(
        "spoor_lag_records",
        "Kafka records in this member's partitions that are not yet archived.",
        source.status().lagRecords,
      ),
      metric("spoor_lag_seconds", "The age of the oldest of them.", source.status().lagSeconds),
      ...processorMetrics(processor),
      ...notifying.metrics(),
    ],
  };
  logger.info({ topics, group, archive: store.location }, "processing");
  await runTasks(signal, [
    (stop) => source.consume(processor.handle, stop),
    (stop) => runIdleUpkeep(processor, logger, stop),
    ...notifying.tasks,
    ...(await serveHealth(options.listen, health, logger)),
  ]);
}
