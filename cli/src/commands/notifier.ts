import { ArchiveReader } from "@spoor/archive/reader";
import { openStore } from "@spoor/archive/store/open";
import type { Address } from "@spoor/core/general/address";
import type { Command } from "commander";
import { loadConfig } from "@spoor/server/config-file";
import { selectRoutes } from "@spoor/server/notify-routes";
import { archiveOption, configOption, defaultArchive, withExamples } from "../options.ts";
import { serveHealth } from "@spoor/server/health";
import { runTasks, stopSignal } from "@spoor/server/lifetime";
import { createLogger, type LoggingOptions } from "@spoor/server/logging";
import { startNotifying } from "@spoor/server/notifying";
import { addLoggingOptions, listenOption, publicUrlOption } from "../server-options.ts";

interface NotifierOptions extends LoggingOptions {
  archive?: string;
  config?: string;
  publicUrl?: string;
  listen?: Address;
}

export function define(command: Command): void {
  command.description(
    "Sends an archive's new changes along the routes of spoor.yaml. Of several replicas, one sends at a time.",
  );
  for (const option of [
    archiveOption(),
    configOption(),
    publicUrlOption(),
    listenOption("where to serve health and metrics"),
  ])
    command.addOption(option);
  addLoggingOptions(command);
  withExamples(
    command,
    "spoor notifier --archive s3://fleet-history --config spoor.yaml --public-url https://spoor.example.com",
  );
  command.action(async (options: NotifierOptions) => {
    const signal = stopSignal();
    const logger = createLogger(options);
    const config = await loadConfig(options.config);
    const routes = selectRoutes(config).map(({ name }) => name);
    const reader = new ArchiveReader(await openStore(options.archive ?? defaultArchive(), { writing: true }));
    const { tasks, metrics } = await startNotifying({ reader, config, publicUrl: options.publicUrl, logger });
    logger.info({ routes, archive: reader.store.location }, "notifying");
    await runTasks(signal, [
      ...tasks,
      ...(await serveHealth(options.listen, { whyNotReady: () => undefined, metrics }, logger)),
    ]);
  });
}
