import { setMaxListeners } from "node:events";
import type { RecordSink } from "@spoor/bus/bus";
import { type Clock, SECOND } from "@spoor/core/general/clock";
import { messageOf } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import { REPORT_INTERVAL_MS, type ScopeStatus, type SourceStatus } from "@spoor/core/changes/record";
import type { Redactor } from "@spoor/core/redaction/redactor";
import { typeOf } from "@spoor/core/objects/resource";
import type { ClusterApi } from "@spoor/kube/cluster-api";
import { PauseDetector } from "@spoor/kube/lateness";
import type { CursorStore } from "./cursors/cursor.ts";
import { watchDefinitions } from "./definitions.ts";
import { type Batching, Outbox } from "./outbox.ts";
import { ScopeSet } from "./scope-set.ts";
import type { ScopeChoice } from "./selection.ts";
import { createStatusLog } from "./status-log.ts";
import { Wakeup } from "./wakeup.ts";

/** Finds what no CRD event announces: aggregated APIs, and CRDs that may not be watched. */
const DISCOVERY_INTERVAL_MS = 30 * SECOND;
/** Discovery trails a CRD's events, usually by a quarter of a second. */
const DISCOVERY_RETRY_MS = 200;
/** Scopes fail and recover together, and should share a report and a log message. */
const DEBOUNCE_MS = SECOND;
/** After a crash, this much is read again, and dropped as duplicates. */
const SAVE_INTERVAL_MS = 10 * SECOND;
/** Whatever is still unsent by then is read again after a restart. */
const SHUTDOWN_MS = 10 * SECOND;

export interface CollectorOptions extends ScopeChoice, Batching {
  cluster: string;
  api: ClusterApi;
  sink: RecordSink;
  cursors: CursorStore;
  redactor: Redactor;
  /** The sources of evidence, for the report. */
  evidence?: (() => SourceStatus[]) | undefined;
  clock: Clock;
  logger: Logger;
}

export interface CollectorStatus {
  /** Every first list is acknowledged, or its scope is forbidden or failing. It stays true. */
  ready: boolean;
  scopes: ScopeStatus[];
  /** Totals since the start. */
  counters: Record<
    "events" | "lists" | "watchFailures" | "recordsSent" | "bytesSent" | "sendFailures",
    number
  >;
  queuedBytes: number;
}

export interface Collector {
  /** Call it once. It rejects only if it cannot start. After the signal, it sends what it holds and saves its cursor. */
  run(signal: AbortSignal): Promise<void>;
  status(): CollectorStatus;
  /** For the cluster's other records, such as evidence, which must share its one outstanding send. */
  readonly outbox: Pick<Outbox, "push" | "room" | "excessBytes">;
  /** Whether this type was there at the start, recorded or not. */
  knows(type: string): boolean;
  /** Reports within a second or so, if there is news. */
  reportSoon(): void;
}

export function createCollector(options: CollectorOptions): Collector {
  const { cluster, api, cursors, redactor, clock, logger } = options;
  const outbox = new Outbox(options);
  const pauses = new PauseDetector(clock);
  const counters = { events: 0, lists: 0, watchFailures: 0 };
  const customTypes = new Set<string>();
  const knownTypes = new Set<string>();
  const [progress, rediscover, unsaved] = [new Wakeup(), new Wakeup(), new Wakeup()];
  const logStatus = createStatusLog(cluster, logger);
  const scopes = new ScopeSet(
    {
      api,
      outbox,
      redactor,
      clock,
      pauses,
      counters,
      ownObject: cursors.ownObject,
      isCustom: (type) => customTypes.has(type),
      onMissing: () => rediscover.wake(),
      onProgress,
    },
    options,
  );
  const statuses = (): ScopeStatus[] => scopes.collectors.map((scope) => scope.status);
  let ready = false;
  let lastReported: string | undefined;
  let lastSaved: string | undefined;
  let saveFailure: string | undefined;

  function onProgress(): void {
    if (!ready && scopes.collectors.every((scope) => scope.isSettled)) {
      ready = true;
      const watching = statuses().filter(({ state }) => state === "watching").length;
      logger.info({ cluster, scopes: watching }, "recording");
      report();
    }
    progress.wake();
    unsaved.wake();
  }

  function report({ withBookmarks = false } = {}): void {
    const current = statuses();
    const evidence = options.evidence?.();
    const summary = JSON.stringify([
      current,
      evidence?.map(({ lastAt, silent }) => [Boolean(lastAt), silent]),
    ]);
    if (withBookmarks) for (const scope of scopes.collectors) scope.sendBookmark();
    else if (!ready || summary === lastReported) return;
    lastReported = summary;
    logStatus(current);
    const time = clock.now();
    outbox.push({ record: "report", scopes: current, ...(evidence && { evidence }), opened: time, time });
  }

  async function keepReporting(signal: AbortSignal): Promise<void> {
    let dueAt = clock.now() + REPORT_INTERVAL_MS;
    for (;;) {
      if (await progress.wait(clock, dueAt - clock.now(), signal)) await clock.sleep(DEBOUNCE_MS, signal);
      await outbox.room(signal);
      if (signal.aborted) return;
      const isDue = clock.now() >= dueAt;
      if (isDue) dueAt = clock.now() + REPORT_INTERVAL_MS;
      report({ withBookmarks: isDue });
    }
  }

  async function keepDiscovering(signal: AbortSignal): Promise<void> {
    let waitMs = DISCOVERY_INTERVAL_MS;
    while (!signal.aborted) {
      if (await rediscover.wait(clock, waitMs, signal)) {
        waitMs = DISCOVERY_RETRY_MS;
        // An installer creates its CRDs in a burst.
        await clock.sleep(DISCOVERY_RETRY_MS / 2, signal);
      } else waitMs = Math.min(2 * waitMs, DISCOVERY_INTERVAL_MS);
      try {
        if (!signal.aborted) await scopes.update(await api.discover(signal));
      } catch (error) {
        // If the server is down, the scopes say so already.
        logger.debug({ cluster, reason: messageOf(error) }, "discovery failed");
      }
    }
  }

  async function save(): Promise<void> {
    const cursor = { cluster, types: scopes.toSavedTypes() };
    const text = JSON.stringify(cursor);
    if (text === lastSaved) return;
    try {
      await cursors.save(cursor);
      [lastSaved, saveFailure] = [text, undefined];
    } catch (error) {
      const reason = messageOf(error);
      if (reason !== saveFailure) logger.warn({ cluster, reason }, "cannot save the cursor; retrying");
      saveFailure = reason;
    }
  }

  async function keepSaving(signal: AbortSignal): Promise<void> {
    for (;;) {
      if (await unsaved.wait(clock, SAVE_INTERVAL_MS, signal)) await clock.sleep(DEBOUNCE_MS / 4, signal);
      if (signal.aborted) return;
      await save();
    }
  }

  async function start(signal: AbortSignal): Promise<void> {
    const discovery = await api.discover(signal);
    const cursor = await cursors.load();
    // Under another name, the archive has none of what that cursor has passed.
    const saved = cursor?.cluster === cluster ? cursor.types : [];
    for (const { resource, custom } of saved) if (custom) customTypes.add(typeOf(resource));
    if (discovery.staleGroups.length > 0) {
      logger.warn({ cluster, groups: discovery.staleGroups }, "some API groups do not answer; retrying");
    }
    scopes.start(discovery, saved);
    for (const resource of discovery.resources) knownTypes.add(typeOf(resource));
  }

  async function run(signal: AbortSignal): Promise<void> {
    // The signal may be shared by the collectors of many clusters.
    setMaxListeners(0, signal);
    try {
      await start(signal);
    } catch (error) {
      if (signal.aborted) return;
      throw error;
    }
    const abandon = new AbortController();
    const sending = outbox.run(abandon.signal);
    const definitions = watchDefinitions(api, { clock, signal }, (type) => {
      customTypes.add(type);
      rediscover.wake();
    });
    await Promise.all([
      definitions,
      pauses.run(signal),
      keepDiscovering(signal),
      keepReporting(signal),
      keepSaving(signal),
    ]);

    await scopes.stop();
    report({ withBookmarks: true });
    outbox.close();
    await Promise.race([sending, clock.sleep(SHUTDOWN_MS, abandon.signal)]);
    abandon.abort();
    await save();
  }

  return {
    run,
    outbox,
    knows: (type) => knownTypes.has(type),
    reportSoon: () => progress.wake(),
    status() {
      const { records: recordsSent, bytes: bytesSent, failures: sendFailures } = outbox.counters;
      const totals = { ...counters, recordsSent, bytesSent, sendFailures };
      return { ready, scopes: statuses(), counters: totals, queuedBytes: outbox.queuedBytes };
    },
  };
}
