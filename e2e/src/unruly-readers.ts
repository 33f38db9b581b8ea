import { setMaxListeners } from "node:events";
import { get } from "node:http";
import { setTimeout as pause } from "node:timers/promises";

/**
 * Half of the readers ask for the largest page again and again. The others open a stream from the very beginning,
 * and never read it. `statuses` counts their answers.
 */
export function startUnrulyReaders(url: string, count: number) {
  const statuses: Record<number, number> = {};
  const stop = new AbortController();
  const ask = (path: string, isRead: boolean) =>
    new Promise<number | undefined>((resolve) => {
      const request = get(url + path, { agent: false }, (response) => {
        const { statusCode } = response.on("error", () => {});
        statuses[statusCode!] = (statuses[statusCode!] ?? 0) + 1;
        if (isRead) response.resume().on("close", () => resolve(statusCode));
      });
      const end = () => request.destroy();
      stop.signal.addEventListener("abort", end);
      request
        .on("error", () => resolve(undefined))
        .on("close", () => stop.signal.removeEventListener("abort", end));
    });
  async function askForever() {
    while (!stop.signal.aborted) {
      // A reader that is refused comes back when `Retry-After` says.
      if ((await ask("/api/v1/changes?limit=1000&hunks=true&type=baseline,create,update", true)) !== 200)
        await pause(1000);
    }
  }
  setMaxListeners(0, stop.signal);
  for (let i = 0; i < count; i++)
    void (i % 2 ? askForever() : ask("/api/v1/stream?position=p&hunks=true", false));
  return { statuses, stop: () => stop.abort() };
}
