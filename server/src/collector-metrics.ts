import type { CollectorStatus } from "@spoor/collector/collector";
import { type Metric, metric } from "./metrics.ts";

const STATES = ["listing", "watching", "forbidden", "failing"];

export function collectorMetrics(statuses: [cluster: string, status: CollectorStatus][]): Metric[] {
  const each = (value: (status: CollectorStatus) => number): Metric["samples"] =>
    statuses.map(([cluster, status]) => [{ cluster }, value(status)]);
  const scopes = statuses.flatMap(([cluster, status]) =>
    STATES.map((state): Metric["samples"][number] => [
      { cluster, state },
      status.scopes.filter((scope) => scope.state === state).length,
    ]),
  );
  return [
    metric("spoor_collector_scopes", "Scopes in each state.", scopes),
    metric(
      "spoor_collector_events_total",
      "Watch events read.",
      each(({ counters }) => counters.events),
    ),
    metric(
      "spoor_collector_lists_total",
      "Lists made.",
      each(({ counters }) => counters.lists),
    ),
    metric(
      "spoor_collector_watch_failures_total",
      "Lists and watches that failed.",
      each(({ counters }) => counters.watchFailures),
    ),
    metric(
      "spoor_collector_sent_records_total",
      "Records that the bus acknowledged.",
      each(({ counters }) => counters.recordsSent),
    ),
    metric(
      "spoor_collector_sent_bytes_total",
      "Their size, before compression.",
      each(({ counters }) => counters.bytesSent),
    ),
    metric(
      "spoor_collector_send_failures_total",
      "Sends that had to be repeated.",
      each(({ counters }) => counters.sendFailures),
    ),
    metric(
      "spoor_collector_clock_skew_seconds",
      "How far this machine's clock is ahead of the API server's. It is 0 while they agree.",
      each(({ clockSkewMs }) => clockSkewMs / 1000),
    ),
    metric(
      "spoor_collector_queued_bytes",
      "Bytes waiting for the bus.",
      each(({ queuedBytes }) => queuedBytes),
    ),
  ];
}
