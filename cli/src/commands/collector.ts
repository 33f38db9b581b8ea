import { createHash } from "node:crypto";
import { join } from "node:path";
import { createKafkaSink } from "@spoor/bus/kafka/sink";
import { DEFAULT_TOPIC } from "@spoor/bus/bus";
import { configMapCursors } from "@spoor/collector/cursors/config-map";
import type { CursorStore } from "@spoor/collector/cursors/cursor";
import { fileCursors } from "@spoor/collector/cursors/file";
import { asClusterName } from "@spoor/core/changes/cluster-name";
import type { Address } from "@spoor/core/general/address";
import type { KubeClient } from "@spoor/kube/client";
import type { CollectorFlags } from "@spoor/server/open-collector";
import { openCollector } from "@spoor/server/open-collector";
import { openEvidence } from "@spoor/server/open-evidence";
import type { Command } from "commander";
import { addCollectorOptions } from "../collector-options.ts";
import { loadConfig } from "@spoor/server/config-file";
import { cursorConfigMap } from "@spoor/server/cursor-place";
import { addKafkaOptions, kafkaConnection, type KafkaOptions } from "../kafka-options.ts";
import { configOption, serverOption, withExamples } from "../options.ts";
import { collectorMetrics } from "@spoor/server/collector-metrics";
import { type Health, serveHealth } from "@spoor/server/health";
import { runTasks, stopSignal } from "@spoor/server/lifetime";
import { createLogger, type LoggingOptions } from "@spoor/server/logging";
import { stateFolder } from "@spoor/server/state-folder";
import { addLoggingOptions, listenOption } from "../server-options.ts";

interface CollectorOptions extends CollectorFlags, KafkaOptions, LoggingOptions {
  cluster: string;
  context?: string;
  topic: string;
  cursor?: string;
  config?: string;
  listen?: Address;
}

// A send costs as much CPU as a dozen events, and the processor waits longer than this anyway.
const LINGER_MS = 1000;

export function define(command: Command): void {
  command
    .description("Watches one cluster, and sends its records to Kafka.")
    .addOption(serverOption("--cluster <name>", "the cluster's name in the history").makeOptionMandatory())
    .addOption(serverOption("--context <context>", "by default, the kubeconfig's current one"));
  addCollectorOptions(command)
    .addOption(
      serverOption(
        "--cursor <place>",
        "a file, or configmap:[NAMESPACE/]NAME; by default, a file in the state folder",
      ),
    )
    .addOption(configOption())
    .addOption(listenOption("where to serve health and metrics"));
  addLoggingOptions(command);
  addKafkaOptions(command).addOption(
    serverOption("--topic <name>", "the topic").default(DEFAULT_TOPIC).helpGroup("Kafka:"),
  );
  withExamples(
    command,
    "spoor collector --cluster prod-eu --brokers kafka:9092",
    "spoor collector --cluster prod-eu --brokers kafka:9092 --cursor configmap:spoor/spoor-cursor",
  );
  command.action(collect);
}

async function collect(options: CollectorOptions): Promise<void> {
  const signal = stopSignal();
  const logger = createLogger(options);
  const cluster = asClusterName(options.cluster);
  const config = await loadConfig(options.config);
  const cursors = cursorsOf(options);
  const sink = await createKafkaSink({ ...kafkaConnection(options), topic: options.topic, logger });
  try {
    const destination = JSON.stringify([options.brokers, options.topic]);
    const evidence = await openEvidence(options, {
      clusters: [cluster],
      providerNames: config.providerNames,
      destination,
      logger,
    });
    const collector = await openCollector({
      cluster,
      context: options.context,
      options,
      config,
      sink,
      cursors,
      evidence,
      batching: { lingerMs: LINGER_MS },
      logger,
    });
    const health: Health = {
      whyNotReady: () => (collector.status().ready ? undefined : "the first lists are not yet sent"),
      metrics: () => [...collectorMetrics([[cluster, collector.status()]]), ...evidence.metrics()],
    };
    await runTasks(signal, [
      ...evidence.tasks,
      (stop) => collector.run(stop),
      ...(await serveHealth(options.listen, health, logger)),
    ]);
  } finally {
    await sink.close();
  }
}

function cursorsOf({
  cursor,
  cluster,
  brokers,
  topic,
}: CollectorOptions): CursorStore | ((client: KubeClient) => CursorStore) {
  // Another topic has none of what an earlier cursor has passed.
  const name = createHash("sha256")
    .update(JSON.stringify([cluster, brokers, topic]))
    .digest("hex")
    .slice(0, 32);
  const place = cursorConfigMap(cursor);
  if (!place) return fileCursors(cursor ?? join(stateFolder(), "cursors", `${name}.json`));
  return (client) =>
    configMapCursors(client, { ...place, namespace: place.namespace ?? client.namespace ?? "default" });
}
