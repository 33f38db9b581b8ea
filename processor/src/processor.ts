import { type DeadLetter, storeDeadLetter } from "@spoor/archive/dead-letters";
import { NewerFormatError } from "@spoor/archive/head";
import { openGapsOf } from "@spoor/archive/open-gaps";
import { ArchiveReader, CONCURRENCY } from "@spoor/archive/reader";
import { mayNeedUpkeep } from "@spoor/archive/upkeep/upkeep";
import type { BusMessage } from "@spoor/bus/bus";
import { encodeMessages } from "@spoor/bus/codec";
import { decodeMessage } from "@spoor/bus/decode";
import { HOUR, isoTime } from "@spoor/core/general/clock";
import { isKind, messageOf } from "@spoor/core/general/errors";
import { type ClusterRecord, REPORT_INTERVAL_MS } from "@spoor/core/changes/record";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import pMap from "p-map";
import { senderCheck } from "./sender-check.ts";
import type { ClusterProcessor } from "./cluster-processor.ts";
import { clusterLoader, type RecordingOptions } from "./load-cluster.ts";

export interface ClusterStatus {
  cluster: string;
  /** The time of the last commit, and of the latest record. */
  committedAt: number;
  asOf: number;
  /** It has had a collector, and not only imports. */
  isCollected: boolean;
  openGaps: number;
  /** Another cluster has lately been sending under the same name. */
  sharesName: boolean;
}

export interface ProcessorStatus {
  records: number;
  changes: number;
  deadLetters: number;
  /** Commits that another writer won. */
  conflicts: number;
  upkeepFailures: number;
  clusters: Map<string, ClusterStatus>;
}

export interface Processor {
  /** Resolves once every message is committed or among the dead letters. After a rejection, hand them over again. */
  handle(this: void, messages: readonly BusMessage[]): Promise<void>;
  /** Upkeep for the clusters that have had no commit for this long. The others get theirs after each commit. */
  upkeep(options: { idleMs: number }): Promise<void>;
  status(): ProcessorStatus;
}

/** A cluster that someone is recording has a commit with every report. */
export const IDLE_MS = 3 * REPORT_INTERVAL_MS;

// It keeps a process within about 512 MiB.
const CACHE_BYTES = 160 << 20;
const MAX_PENDING_BYTES = 48 << 20;
// Clusters wait for the store at the same time, but each also holds its uncommitted rows.
const CLUSTERS_AT_ONCE = 4;
const ATTEMPTS = 5;

/** Its memory is only a cache: kill it at any moment, and start another anywhere. */
export function createProcessor(options: RecordingOptions & { cacheBytes?: number }): Processor {
  const { store, config, clock, logger, cacheBytes = CACHE_BYTES } = options;
  const load = clusterLoader(options);
  const refusalOf = senderCheck(config.sources);
  const cached = new LRUCache<string, ClusterProcessor>({ maxSize: cacheBytes });
  const retainedAt = new Map<string, number>();
  const upkeptAt = new Map<string, number>();
  const oneAtATime = pLimit(1);
  const status: ProcessorStatus = {
    records: 0,
    changes: 0,
    deadLetters: 0,
    conflicts: 0,
    upkeepFailures: 0,
    clusters: new Map(),
  };

  /** A cluster that fails holds uncommitted state, so only one that succeeds goes back into the cache. */
  async function withCluster(
    cluster: string,
    use: (loaded: ClusterProcessor) => Promise<void>,
  ): Promise<void> {
    const loaded = cached.get(cluster) ?? (await load(cluster));
    cached.delete(cluster);
    await use(loaded);
    // A cluster larger than the cache still stays, alone.
    cached.set(cluster, loaded, { size: Math.min(cacheBytes, loaded.size + 1) });
  }

  async function bury(letter: DeadLetter): Promise<void> {
    const file = await storeDeadLetter(store, letter, isoTime(clock.now()));
    status.deadLetters += 1;
    logger.error({ topic: letter.topic, cluster: letter.key, reason: letter.reason, file }, "dead letter");
  }

  async function buryAll(messages: BusMessage[], reason: string): Promise<void> {
    await pMap(messages, (message) => bury({ ...message, reason }), { concurrency: CONCURRENCY });
  }

  async function record(loaded: ClusterProcessor, messages: BusMessage[]): Promise<void> {
    let records = 0;
    const sequence = loaded.writer.head.sequence;
    for (const message of messages) {
      const { applied, letters } = applyMessage(loaded, message);
      records += applied;
      for (const letter of letters) await bury(letter);
      if (loaded.pendingBytes > MAX_PENDING_BYTES) await loaded.commit();
    }
    await loaded.commit();
    status.records += records;
    status.changes += loaded.writer.head.sequence - sequence;
  }

  async function upkeepOf(cluster: string): Promise<void> {
    const isRetentionDue = clock.now() - (retainedAt.get(cluster) ?? -Infinity) >= HOUR;
    try {
      await withCluster(cluster, (loaded) =>
        loaded.upkeep(isRetentionDue ? { retentionMs: config.retentionMs } : {}),
      );
      if (isRetentionDue) retainedAt.set(cluster, clock.now());
    } catch (error) {
      // The records are safe, and the next commit tries again.
      if (!isKind(error, "conflict")) noteUpkeepFailure(error, cluster);
    }
  }

  function noteUpkeepFailure(error: unknown, cluster?: string): void {
    status.upkeepFailures += 1;
    logger.error({ cluster, error: messageOf(error) }, "upkeep failed");
  }

  async function handleCluster([cluster, messages]: [string, BusMessage[]]): Promise<void> {
    let wasDamaged = false;
    for (let attempt = 1; ; attempt++) {
      try {
        await withCluster(cluster, async (loaded) => {
          await record(loaded, messages);
          note(loaded.writer.head);
        });
        return await upkeepOf(cluster);
      } catch (error) {
        // In a rolling upgrade, the records must stay on the bus for a processor that understands the head.
        if (error instanceof NewerFormatError) throw error;
        if (isKind(error, "damaged")) {
          // A cached head can name files that upkeep has since replaced, so the first failure reloads it and tries
          // again. A second failure means real damage.
          if (wasDamaged)
            return buryAll(messages, `the cluster's archive cannot be written: ${error.message}`);
          wasDamaged = true;
        } else if (isKind(error, "conflict") && attempt < ATTEMPTS) status.conflicts += 1;
        else throw error;
      }
    }
  }

  function note(head: ClusterProcessor["writer"]["head"]): void {
    const { cluster, committedAt, asOf, identity } = head;
    // A name that has sent only dead letters is no cluster to alert on.
    if (head.counter === 0) return;
    const sharesName = asOf - (identity?.sharedAt ?? -Infinity) < HOUR;
    status.clusters.set(cluster, {
      cluster,
      committedAt,
      asOf,
      isCollected: head.startedAt !== undefined,
      openGaps: openGapsOf(head).length,
      sharesName,
    });
  }

  async function handle(messages: readonly BusMessage[]): Promise<void> {
    const byCluster = new Map<string, BusMessage[]>();
    for (const message of messages) {
      const reason = refusalOf(message);
      if (reason) await bury({ ...message, reason });
      else if (!byCluster.get(message.key)?.push(message)) byCluster.set(message.key, [message]);
    }
    // Cached clusters go first. In a fleet larger than the cache, each would otherwise be evicted just before its turn.
    const turns = [...byCluster].sort(([a], [b]) => Number(cached.has(b)) - Number(cached.has(a)));
    // Every cluster runs to its end, so that none is still writing when the batch comes again.
    const failures: unknown[] = [];
    await pMap(turns, (entry) => handleCluster(entry).catch((error: unknown) => failures.push(error)), {
      concurrency: CLUSTERS_AT_ONCE,
    });
    if (failures.length > 0) throw failures[0];
  }

  const reader = new ArchiveReader(store);
  return {
    handle: (messages) => oneAtATime(handle, messages),
    async upkeep({ idleMs }) {
      for (const head of await reader.heads({ onDamaged: noteUpkeepFailure })) {
        note(head);
        // Loading a cluster costs far more than looking at its head.
        const hasWork = mayNeedUpkeep(head) || config.retentionMs !== undefined;
        const isUpkept = clock.now() - (upkeptAt.get(head.cluster) ?? -Infinity) < idleMs;
        if (!hasWork || isUpkept || clock.now() - head.committedAt < idleMs) continue;
        upkeptAt.set(head.cluster, clock.now());
        await oneAtATime(() => {
          if (cached.peek(head.cluster)?.writer.head.counter !== head.counter) cached.delete(head.cluster);
          return upkeepOf(head.cluster);
        });
      }
    },
    status: () => status,
  };
}

function applyMessage(
  loaded: ClusterProcessor,
  message: BusMessage,
): { applied: number; letters: DeadLetter[] } {
  let records: ClusterRecord[];
  try {
    records = decodeMessage(message.value);
  } catch (error) {
    return { applied: 0, letters: [{ ...message, reason: messageOf(error) }] };
  }
  const letters: DeadLetter[] = [];
  for (const record of records) {
    try {
      loaded.apply(record);
    } catch (error) {
      if (isKind(error, "damaged")) throw error;
      // A parser's message quotes the text, which has no place in a log.
      const reason = error instanceof SyntaxError ? "an object is not valid JSON" : messageOf(error);
      for (const value of encodeMessages([record], { maxBytes: Infinity }))
        letters.push({ ...message, value, reason });
    }
  }
  return { applied: records.length - letters.length, letters };
}
