import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { ArchiveReader } from "@spoor/archive/reader";
import { openStore } from "@spoor/archive/store/open";
import { systemClock } from "@spoor/core/general/clock";
import { EMPTY_CONFIG } from "@spoor/core/config/config-types";
import { plural } from "@spoor/core/general/plural";
import { createProcessor } from "@spoor/processor/processor";
import type { Command } from "commander";
import { withExamples } from "../options.ts";
import { colors, print } from "../output.ts";
import { answerHistory } from "@spoor/server/history-requests";
import { checkExposure, type HistoryServerOptions, serveHistory } from "@spoor/server/history-server";
import { runTasks, stopSignal } from "@spoor/server/lifetime";
import { createLogger } from "@spoor/server/logging";
import { processorMetrics } from "@spoor/server/processing";
import { addHistoryServerOptions, WEB_FOLDER } from "../server-options.ts";

export function define(command: Command): void {
  command.description(
    "Serves a short recording of real clusters. It needs no cluster, and leaves nothing behind.",
  );
  addHistoryServerOptions(command);
  withExamples(command, "spoor demo", "spoor demo --listen 127.0.0.1:8080");
  command.action(async (options: HistoryServerOptions) => {
    checkExposure(options, EMPTY_CONFIG);
    const signal = stopSignal();
    const folder = await mkdtemp(join(tmpdir(), "spoor-demo-"));
    await demo(folder, options, signal).finally(() => rm(folder, { recursive: true, force: true }));
  });
}

async function demo(folder: string, options: HistoryServerOptions, signal: AbortSignal): Promise<void> {
  const logger = createLogger({ logLevel: "warn" });
  const store = await openStore(folder, { writing: true });
  const config = EMPTY_CONFIG;
  const processor = createProcessor({ store, config, clock: systemClock, logger });
  // What the collectors sent, as pairs of a cluster and a message.
  const recording = brotliDecompressSync(
    await readFile(new URL("../demo/recording.json.br", import.meta.url)),
  );
  const messages = JSON.parse(recording.toString()) as [string, string][];
  await processor.handle(messages.map(([key, text]) => ({ topic: "demo", key, value: Buffer.from(text) })));

  // The clock stands at the end of the recording, so that `--since 5m` means something on any day.
  const { clusters, changes } = processor.status();
  const end = Math.max(...[...clusters.values()].map(({ asOf }) => asOf));
  const health = { whyNotReady: () => undefined, metrics: () => processorMetrics(processor) };
  const answer = answerHistory({
    reader: new ArchiveReader(store),
    tokens: [],
    insecureNoAuth: options.insecureNoAuth,
    webFolder: WEB_FOLDER,
    clock: { ...systemClock, now: () => end },
    logger,
    signal,
  });
  const { url, task } = await serveHistory(options.listen, health, answer);

  const spoor = process.env.npm_lifecycle_event === "demo" ? "node bin/spoor.js" : "spoor";
  const command = (words: string): string => colors.cyan(`${spoor} ${words} --server ${url}`);
  await print(`Spoor is serving ${plural(changes, "change")} from ${plural(clusters.size, "cluster")}. Three things to try:

  1. Open the timeline:            ${colors.cyan(url)}
  2. See who changed an image:     ${command("log deploy/web --path spec.template -p")}
  3. See what is wrong, and why:   ${command("explain")}

Press Ctrl-C to stop.
`);
  await runTasks(signal, [task]);
}
