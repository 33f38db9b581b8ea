import { once, setMaxListeners } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { constants, getPriority, setPriority } from "node:os";
import { parentPort, workerData } from "node:worker_threads";
import { ArchiveReader } from "@spoor/archive/reader";
import { openStore } from "@spoor/archive/store/open";
import { systemClock } from "@spoor/core/general/clock";
import { answerHistory } from "./history-requests.ts";
import { THREAD_HOST, type ThreadSettings } from "./history-thread.ts";
import { createLogger } from "./logging.ts";
import { withLimits } from "./request-limits.ts";

/** The other side of `answerOnThread`. It checks tokens itself, so its port gives nobody more than the public one. */
export async function runHistoryThread(): Promise<void> {
  const { archive, logging, ...settings } = workerData as ThreadSettings;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  parentPort!.on("message", () => stop.abort());
  // Only on Linux is a priority the thread's own. Elsewhere it would lower the recorder's too.
  if (process.platform === "linux")
    setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));

  const reader = new ArchiveReader(await openStore(archive, { writing: false }));
  const answer = answerHistory({
    ...settings,
    reader,
    clock: systemClock,
    logger: createLogger(logging),
    signal: stop.signal,
  });
  // If it closed idle connections, a request could meet one just as it closed.
  const server = createServer({ keepAliveTimeout: 0 }, withLimits(answer));
  await once(server.listen(0, THREAD_HOST), "listening");
  parentPort!.postMessage((server.address() as AddressInfo).port);
}
