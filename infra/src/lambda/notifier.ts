import { ArchiveReader } from "@spoor/archive/reader";
import { openStore } from "@spoor/archive/store/open";
import { SECOND, systemClock } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import { TIMEOUT_MS } from "@spoor/notifier/deliver";
import { createNotifier } from "@spoor/notifier/notifier";
import { lazyHandler } from "./lazy-handler.ts";
import { type Environment, loadSettings } from "./settings.ts";

// It stops starting messages after this, so with a timeout of a minute its last one can end and be saved.
const WORK_MS = 55 * SECOND - TIMEOUT_MS;

/** For a schedule, whose period takes the place of the routes' windows. */
export function createHandler(env: Environment): (event: unknown) => Promise<void> {
  return lazyHandler(async () => {
    const { archive, config, publicUrl, logger } = await loadSettings(env);
    const reader = new ArchiveReader(await openStore(archive, { writing: true }));
    const routes = config.notify.map((route) => ({ ...route, window: 0 as const }));
    const notifier = createNotifier({ reader, routes, publicUrl, clock: systemClock, logger });
    await notifier.start();
    return async () => {
      await notifier.drain(AbortSignal.timeout(WORK_MS));
      // An alarm on the function's errors then covers it.
      const dead = notifier.status().filter(({ trouble }) => trouble);
      if (dead.length > 0) {
        throw new SpoorError(
          "unavailable",
          dead.map(({ name, trouble }) => `the route ${name} cannot deliver: ${trouble}`).join("; "),
        );
      }
    };
  });
}

export const handler = createHandler(process.env);
