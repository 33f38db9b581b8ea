import { systemClock } from "@spoor/core/general/clock";
import { inRange, keyOf } from "@spoor/core/changes/key-range";
import { silentLogger } from "@spoor/core/general/logger";
import type { ClusterRecord } from "@spoor/core/changes/record";
import { createRedactor } from "@spoor/core/redaction/redactor";
import { type CollectorOptions, createCollector } from "../collector.ts";
import { memoryCursors } from "../cursors/memory.ts";

/** Runs a collector into a sink that keeps every record. `beforeSend` can delay or fail a send. */
export function runCollector(
  options: Partial<CollectorOptions> & Pick<CollectorOptions, "api"> & { beforeSend?: () => Promise<void> },
) {
  const sends: ClusterRecord[][] = [];
  const warnings: Record<string, unknown>[] = [];
  const collector = createCollector({
    cluster: "test",
    cursors: memoryCursors(),
    redactor: createRedactor({ key: new Uint8Array(32), cluster: "test" }),
    lingerMs: 100,
    clock: systemClock,
    logger: { ...silentLogger, warn: (fields, message) => warnings.push({ ...fields, message }) },
    sink: {
      async send(_, records) {
        await options.beforeSend?.();
        sends.push([...records]);
      },
    },
    ...options,
  });
  const stopping = new AbortController();
  const done = collector.run(stopping.signal);
  const all = <Kind extends ClusterRecord["record"]>(kind: Kind, type?: string) =>
    sends
      .flat()
      .filter((record): record is Extract<ClusterRecord, { record: Kind }> => record.record === kind)
      .filter((record) => !type || ("type" in record && record.type === type));
  return {
    sends,
    warnings,
    done,
    all,
    status: () => collector.status(),
    stateOf: (type: string) => collector.status().scopes.find((scope) => scope.type === type)?.state,
    /** Events with an object. */
    changes: (type: string) => all("event", type).filter((event) => event.snapshot),
    /** The keys in a type's pages. One outside its page's range is left out. */
    listed: (type: string) =>
      all("page", type).flatMap(({ snapshots, range }) =>
        snapshots.map(({ object }) => keyOf(object.metadata)).filter((key) => inRange(key, range)),
      ),
    stop() {
      stopping.abort();
      return done;
    },
  };
}
