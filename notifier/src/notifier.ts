import { randomUUID } from "node:crypto";
import type { ArchiveReader } from "@spoor/archive/reader";
import { SECOND } from "@spoor/core/general/clock";
import type { NotifyRoute } from "@spoor/core/config/config-types";
import { messageOf } from "@spoor/core/general/errors";
import { Fleet } from "@spoor/history/fleet";
import { RouteRunner, type RouteStatus, type RunnerOptions } from "./route-runner.ts";
import { routeOf } from "./route.ts";

export interface NotifierOptions extends Omit<RunnerOptions, "store" | "owner"> {
  reader: ArchiveReader;
  routes: readonly NotifyRoute[];
  publicUrl?: string | undefined;
  /** Give one that lasts only where no two processes can have it. A restart then need not wait for its own lease. */
  owner?: string | undefined;
}

export interface Notifier {
  /** One look at the archive, after which new routes have their cursors. It rejects if the archive cannot be read. */
  start(): Promise<void>;
  /** Follows the archive until the signal aborts. */
  run(signal: AbortSignal): Promise<void>;
  /** Sends what is there, until nothing is left or the signal aborts. For a schedule, which is its own window. */
  drain(signal: AbortSignal): Promise<void>;
  status(): RouteStatus[];
}

// With `up`, a commit follows its change within a second, and a message should follow within three.
const MIN_POLL_MS = 500;

/** A reader like any other, so no destination can slow the archive. Routes share its caches, and nothing else. */
export function createNotifier(options: NotifierOptions): Notifier {
  const { reader, clock, logger, publicUrl, owner = randomUUID() } = options;
  const runners = options.routes.map(
    (route) => new RouteRunner(routeOf(route, publicUrl), { ...options, store: reader.store, owner }),
  );
  const look = (): Promise<Fleet> => Fleet.ask({ reader, now: clock.now() }, async (fleet) => fleet);
  const status = (): RouteStatus[] => runners.map((runner) => runner.status);
  const work = (runner: RouteRunner, fleet: Fleet, signal: AbortSignal): Promise<boolean> =>
    runner.work(
      fleet,
      new Map(status().flatMap(({ name, trouble }) => (trouble ? [[name, trouble]] : []))),
      signal,
    );

  return {
    status,
    async start() {
      const fleet = await look();
      await Promise.all(runners.map((runner) => work(runner, fleet, AbortSignal.abort())));
    },
    async run(signal) {
      const busy = new Map<RouteRunner, Promise<unknown>>();
      let failure: string | undefined;
      while (!signal.aborted) {
        try {
          const fleet = await look();
          failure = undefined;
          // A route that is still sending misses this look, and holds up no other.
          for (const runner of runners)
            if (!busy.has(runner))
              busy.set(
                runner,
                work(runner, fleet, signal).finally(() => busy.delete(runner)),
              );
        } catch (error) {
          if (failure !== messageOf(error))
            logger.error(
              { error: (failure = messageOf(error)) },
              "the notifier cannot read the archive; retrying",
            );
        }
        await clock.sleep(failure ? 5 * SECOND : Math.max(MIN_POLL_MS, reader.pollMs), signal);
      }
      await Promise.all(busy.values());
      await Promise.all(runners.map((runner) => runner.close()));
    },
    async drain(signal) {
      const fleet = await look();
      await Promise.all(
        runners.map(async (runner) => {
          let backlog = Infinity;
          // An action may only pass over changes, and send nothing.
          while (((await work(runner, fleet, signal)) || runner.status.backlog < backlog) && !signal.aborted)
            ({ backlog } = runner.status);
          await runner.close();
        }),
      );
    },
  };
}
