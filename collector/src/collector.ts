import { setMaxListeners } from "node:events";
import type { RecordSink } from "@spoor/bus/bus";
import { type Clock, SECOND } from "@spoor/core/general/clock";
import { messageOf } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import type { ScopeStatus, SourceStatus } from "@spoor/core/changes/record";
import type { Redactor } from "@spoor/core/redaction/redactor";
import { typeOf } from "@spoor/core/objects/resource";
import type { ClusterApi } from "@spoor/kube/cluster-api";
import { ClusterClock } from "@spoor/kube/cluster-clock";
import { PauseDetector } from "@spoor/kube/lateness";
import type { CursorStore } from "./cursors/cursor.ts";
import { DefinitionWatch } from "./definitions.ts";
import { type Batching, Outbox } from "./outbox.ts";
import { Reporter } from "./reporter.ts";
import { ScopeSet } from "./scope-set.ts";
import type { ScopeChoice } from "./scope-choice.ts";
import { Wakeup } from "./wakeup.ts";

/** Finds what no CRD event announces: aggregated APIs, and CRDs that may not be watched. */
const DISCOVERY_INTERVAL_MS = 30 * SECOND;
/** Discovery trails a CRD's events, usually by a quarter of a second. */
const DISCOVERY_RETRY_MS = 200;
/** The lists of a start end together, and should share a save. */
const SAVE_DEBOUNCE_MS = SECOND / 4;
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
  /** How far this machine's clock is ahead of the API server's. It is 0 while they agree. */
  clockSkewMs: number;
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
  const { cluster, cursors, redactor, evidence, logger } = options;
  const clock = new ClusterClock(options.api, options.clock);
  const api = clock.guard(options.api);
  const outbox = new Outbox(options);
  const pauses = new PauseDetector(options.clock);
  const definitions = new DefinitionWatch();
  const counters = { events: 0, lists: 0, watchFailures: 0 };
  const customTypes = new Set<string>();
  const knownTypes = new Set<string>();
  const isCustom = (type: string): boolean => customTypes.has(type);
  const [rediscover, unsaved] = [new Wakeup(), new Wakeup()];
  const scopes: ScopeSet = new ScopeSet(
    {
      api,
      outbox,
      redactor,
      clock,
      pauses,
      counters,
      ownObject: cursors.ownObject,
      isCustom,
      onMissing: () => rediscover.wake(),
      onProgress,
      onRewound(type, rewind) {
        logger.warn({ cluster, type }, "versions went back, as after a restore; listing again");
        scopes.startOver(type, rewind);
      },
    },
    options,
  );
  const definitionsBesides = definitions.besides.bind(definitions);
  const reporter = new Reporter({
    cluster,
    scopes,
    outbox,
    clock,
    logger,
    isCustom,
    definitionsBesides,
    evidence,
  });
  const statuses = (): ScopeStatus[] => scopes.collectors.map((scope) => scope.status);
  let ready = false;
  let lastSaved: string | undefined;
  let saveFailure: string | undefined;

  function onProgress(): void {
    if (!ready && scopes.collectors.every((scope) => scope.isSettled)) {
      ready = true;
      const watching = statuses().filter(({ state }) => state === "watching").length;
      logger.info({ cluster, scopes: watching }, "recording");
      reporter.ready();
    }
    reporter.soon();
    unsaved.wake();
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
      if (await unsaved.wait(clock, SAVE_INTERVAL_MS, signal)) await clock.sleep(SAVE_DEBOUNCE_MS, signal);
      if (signal.aborted) return;
      await save();
    }
  }

  async function start(signal: AbortSignal): Promise<void> {
    const discovery = await api.discover(signal);
    await clock.settle(signal);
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
    const onDefinition = (type: string): void => {
      customTypes.add(type);
      rediscover.wake();
    };
    const reportSoon = (): void => reporter.soon();
    await Promise.all([
      definitions.run(api, { clock, signal }, { onDefinition, onListed: reportSoon }),
      clock.run(signal, reportSoon),
      pauses.run(signal),
      keepDiscovering(signal),
      reporter.run(signal),
      keepSaving(signal),
    ]);

    await scopes.stop();
    reporter.stopped();
    outbox.close();
    await Promise.race([sending, clock.sleep(SHUTDOWN_MS, abandon.signal)]);
    abandon.abort();
    await save();
  }

  return {
    run,
    outbox,
    knows: (type) => knownTypes.has(type),
    reportSoon: () => reporter.soon(),
    status() {
      const { records: recordsSent, bytes: bytesSent, failures: sendFailures } = outbox.counters;
      const totals = { ...counters, recordsSent, bytesSent, sendFailures };
      return {
        ready,
        scopes: statuses(),
        counters: totals,
        queuedBytes: outbox.queuedBytes,
        clockSkewMs: clock.skewMs ?? 0,
      };
    },
  };
}
