/** The real collector and processor, each wired to the models through a process that faults can strike. */
import type { BlobStore } from "@spoor/archive/store/blob-store";
import { createCollector } from "@spoor/collector/collector";
import type { CursorStore } from "@spoor/collector/cursors/cursor";
import { SECOND } from "@spoor/core/general/clock";
import { EMPTY_CONFIG } from "@spoor/core/config/config-types";
import { SpoorError } from "@spoor/core/general/errors";
import { type Logger, silentLogger } from "@spoor/core/general/logger";
import type { ClusterRecord } from "@spoor/core/changes/record";
import { createRedactor } from "@spoor/core/redaction/redactor";
import type { ClusterApi } from "@spoor/kube/cluster-api";
import { createProcessor } from "@spoor/processor/processor";
import { clusterLoader } from "@spoor/processor/load-cluster";
import type { ModelTopic } from "./model-topic.ts";
import type { Process } from "./process.ts";
import type { World } from "./world.ts";

export const CLUSTER = "model";

export interface Surroundings {
  world: World;
  api: ClusterApi;
  cursors: CursorStore;
  topic: ModelTopic;
  store: BlobStore;
  /** What becomes of a send on its way to the topic. */
  carry(records: readonly ClusterRecord[]): readonly ClusterRecord[];
}

export function runCollector(process: Process, around: Surroundings): Promise<void> {
  const { world, api, cursors, topic } = around;
  const collector = createCollector({
    cluster: CLUSTER,
    api: apiThrough(process, api),
    sink: {
      send: (cluster, records) =>
        process.write("send", async () => {
          for (const record of records) world.log(`${process.name} sent ${describe(record, world)}`);
          topic.append(cluster, around.carry(records));
        }),
    },
    cursors: {
      load: () => process.request("load cursor", () => cursors.load()),
      save: (cursor) => process.write("save cursor", () => cursors.save(cursor)),
    },
    resources: ["*", "!customresourcedefinitions"],
    redactor: createRedactor({ key: new Uint8Array(32), cluster: CLUSTER }),
    lingerMs: SECOND,
    clock: process.clock,
    logger: loggerOf(process, world),
  });
  return collector.run(new AbortController().signal);
}

/** Every member reads from the group's offset, as if the partition were for ever changing hands. */
export async function runProcessor(process: Process, around: Surroundings): Promise<void> {
  const { world, topic } = around;
  const processor = createProcessor(recordingOptions(process, around));
  for (;;) {
    await process.clock.sleep(world.below(30 * SECOND));
    const { messages, next } = topic.fetch(world.isCalm ? Infinity : 1 + world.below(30));
    if (messages.length === 0) continue;
    try {
      await processor.handle(messages);
      world.log(`${process.name} handled ${next - messages.length} to ${next}`);
      await process.write("commit offset", async () => (topic.offset = next));
    } catch (error) {
      if (!(error instanceof SpoorError)) throw error;
    }
  }
}

/** Upkeep from a process of its own. Sealing at once stands in for the volume that would make it due. */
export async function runUpkeep(process: Process, around: Surroundings): Promise<void> {
  const options = recordingOptions(process, around);
  if (around.world.chance(0.3)) await createProcessor(options).upkeep({ idleMs: 0 });
  else await (await clusterLoader(options)(CLUSTER)).upkeep({ seal: "now" });
}

function recordingOptions(process: Process, { world, store }: Surroundings) {
  const config = EMPTY_CONFIG;
  return {
    store: storeThrough(process, store),
    config,
    clock: process.clock,
    logger: loggerOf(process, world),
  };
}

function apiThrough(process: Process, api: ClusterApi): ClusterApi {
  async function* reading<T>(batches: AsyncIterable<T>): AsyncGenerator<T> {
    try {
      for await (const batch of batches) {
        await process.resume("read");
        yield batch;
      }
    } finally {
      await process.resume("end of watch");
    }
  }
  return {
    discover: (...args) => process.request("discover", () => api.discover(...args)),
    time: (...args) => process.request("time", () => api.time(...args)),
    probe: (...args) => process.request("probe", () => api.probe(...args)),
    list: (...args) => process.request("list", () => api.list(...args)),
    watch: async (...args) => reading(await process.request("watch", () => api.watch(...args))),
  };
}

function storeThrough(process: Process, store: BlobStore): BlobStore {
  // The rest of a key may be random.
  const named = (verb: string, key: string): string => `${verb} ${key.split("/")[0]}`;
  return {
    location: store.location,
    get: (key) => process.request(named("get", key), () => store.get(key)),
    getRange: (key, range) => process.request(named("get", key), () => store.getRange(key, range)),
    create: (key, bytes) => process.write(named("create", key), () => store.create(key, bytes)),
    replace: (key, bytes, version) =>
      process.write(named("replace", key), () => store.replace(key, bytes, version)),
    delete: (key) => process.write(named("delete", key), () => store.delete(key)),
    async *list(prefix) {
      await process.request(named("list", prefix), async () => {});
      yield* store.list(prefix);
    },
  };
}

function loggerOf(process: Process, world: World): Logger {
  const log: Logger["warn"] = (_, message) => world.log(`${process.name}: ${message}`);
  return { ...silentLogger, warn: log, error: log };
}

function describe(record: ClusterRecord, world: World): string {
  const shown = { ...record, resource: undefined, snapshot: undefined, snapshots: undefined };
  const isTime = (key: string): boolean => ["opened", "time", "notBefore", "since"].includes(key);
  return JSON.stringify(shown, (key, value) => (isTime(key) ? world.elapsed(value) : value));
}
