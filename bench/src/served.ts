import { createClient, type HistoryClient } from "@spoor/client/api-client";
import type { Service, User } from "@spoor/e2e/spoor";
import { bytesReadBy, usageOf } from "./usage.ts";

export type Question = (history: HistoryClient) => Promise<unknown>;

const WARM_UPS = 3;
const ROUNDS = 10;

export interface Served extends Pick<Service, "url" | "pid" | "stop"> {
  history: HistoryClient;
  peakMiB(): number;
  /** Of all its threads, once its caches are warm. */
  cpuMsOf(question: Question): Promise<number>;
  bytesReadFor(question: Question): Promise<number>;
}

/** A new `spoor api`, and what questions cost it. */
export async function serveArchive(user: User, archive: string): Promise<Served> {
  const service = await user.serve(["api", "--archive", archive]);
  const { url, pid } = service;
  const history = createClient({ server: url });
  return {
    ...service,
    history,
    peakMiB: () => usageOf(pid).peakMiB,
    async cpuMsOf(question) {
      for (let round = 0; round < WARM_UPS; round++) await question(history);
      const before = usageOf(pid).cpuMs;
      for (let round = 0; round < ROUNDS; round++) await question(history);
      return (usageOf(pid).cpuMs - before) / ROUNDS;
    },
    async bytesReadFor(question) {
      const before = bytesReadBy(pid);
      await question(history);
      return bytesReadBy(pid) - before;
    },
  };
}
