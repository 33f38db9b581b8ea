/** The notifier, for `up`, `processor` and `notifier`. */
import type { ArchiveReader } from "@spoor/archive/reader";
import { systemClock } from "@spoor/core/general/clock";
import type { Config } from "@spoor/core/config/config-types";
import type { Logger } from "@spoor/core/general/logger";
import type { RouteStatus } from "@spoor/notifier/route-runner";
import type { Task } from "./lifetime.ts";
import { type Metric, metric } from "./metrics.ts";

/** Gives new routes their cursors now, so that they miss nothing that is recorded from here on. */
export async function startNotifying(settings: {
  reader: ArchiveReader;
  config: Config;
  publicUrl: string | undefined;
  logger: Logger;
  owner?: string | undefined;
}): Promise<{ tasks: Task[]; metrics(this: void): Metric[] }> {
  const { config, ...rest } = settings;
  if (config.notify.length === 0) return { tasks: [], metrics: () => [] };
  const { createNotifier } = await import("@spoor/notifier/notifier");
  const notifier = createNotifier({ ...rest, routes: config.notify, clock: systemClock });
  await notifier.start();
  const each = (value: (route: RouteStatus) => number): Metric["samples"] =>
    notifier.status().map((route) => [{ route: route.name }, value(route)]);
  return {
    tasks: [(signal) => notifier.run(signal)],
    metrics: () => [
      metric(
        "spoor_notify_delivered_total",
        "Messages delivered.",
        each(({ delivered }) => delivered),
      ),
      metric(
        "spoor_notify_replaced_total",
        "Payloads that were rejected, and replaced by plainer ones.",
        each(({ replaced }) => replaced),
      ),
      metric(
        "spoor_notify_failures_total",
        "Attempts that failed.",
        each(({ failures }) => failures),
      ),
      metric(
        "spoor_notify_backlog",
        "Changes that the route has yet to look at.",
        each(({ backlog }) => backlog),
      ),
      metric(
        "spoor_notify_dead",
        "1 if the destination refuses messages, or has been down for ten minutes.",
        each(({ trouble }) => Number(trouble !== undefined)),
      ),
    ],
  };
}
