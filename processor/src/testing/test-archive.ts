import { ArchiveReader } from "@spoor/archive/reader";
import type { BlobStore } from "@spoor/archive/store/blob-store";
import { createMemoryStore } from "@spoor/archive/testing/memory-store";
import type { UpkeepOptions } from "@spoor/archive/upkeep/upkeep";
import { encodeMessages } from "@spoor/bus/codec";
import { systemClock } from "@spoor/core/general/clock";
import { type Config, EMPTY_CONFIG } from "@spoor/core/config/config-types";
import { ALL_KEYS } from "@spoor/core/changes/key-range";
import { resourceOf } from "@spoor/core/objects/kinds";
import { silentLogger } from "@spoor/core/general/logger";
import type { KubeObject } from "@spoor/core/objects/object";
import type {
  ClusterRecord,
  EventRecord,
  ImportRecord,
  PageRecord,
  ProbeRecord,
} from "@spoor/core/changes/record";
import { typeOf } from "@spoor/core/objects/resource";
import { Snapshot } from "@spoor/core/objects/snapshot";
import type { AccessLimits } from "@spoor/history/access";
import { Fleet } from "@spoor/history/fleet";
import { searchChanges, type SearchQuery } from "@spoor/history/search";
import { createProcessor } from "../processor.ts";
import { clusterLoader } from "../load-cluster.ts";

export const START = Date.parse("2026-03-02T10:00:00Z");

export function configMap(name: string, rv: number, data: any = {}, metadata: any = {}): KubeObject {
  const identity = { name, namespace: "shop", uid: `uid-${name}`, resourceVersion: String(rv) };
  return {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { ...identity, creationTimestamp: "2026-01-01T00:00:00Z", ...metadata },
    data,
  };
}

/** The object, as if this tool had just written all of it. */
export function writtenBy(manager: string, object: KubeObject): KubeObject {
  const owned = (value: any): any =>
    typeof value === "object" && value && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).map(([key, child]) => [`f:${key}`, owned(child)]))
      : {};
  const time = new Date(START + Number(object.metadata.resourceVersion) * 1000).toISOString();
  const managedFields = [
    {
      manager,
      operation: "Update",
      apiVersion: object.apiVersion,
      time,
      fieldsType: "FieldsV1",
      fieldsV1: owned(object),
    },
  ];
  return { ...object, metadata: { ...object.metadata, managedFields } };
}

/** The real processor and readers, on a store in memory and a clock that the test moves. */
export function createTestArchive<Store extends BlobStore = ReturnType<typeof createMemoryStore>>(
  settings: { config?: Partial<Config>; store?: Store } = {},
) {
  const store = settings.store ?? (createMemoryStore() as BlobStore as Store);
  let now = START;
  const clock = { ...systemClock, now: () => now, monotonic: () => now };
  const options = { store, config: { ...EMPTY_CONFIG, ...settings.config }, clock, logger: silentLogger };
  const reader = new ArchiveReader(store);
  let processor = createProcessor(options);
  const stamp = () => ({ opened: (now += 1000), time: now });
  const ask = <T>(question: (fleet: Fleet) => Promise<T>, limits?: AccessLimits) =>
    Fleet.ask({ reader, now, limits }, question);
  const search = (query: SearchQuery = {}) => ask((fleet) => searchChanges(fleet, { limit: 1000, ...query }));

  return {
    store,
    clock,
    reader,
    options,
    ask,
    search,
    get processor() {
      return processor;
    },
    advance: (ms: number) => (now += ms),
    /** Forgets all that is not in the archive. */
    restart: () => (processor = createProcessor(options)),
    send: (records: ClusterRecord[], key = "prod", topic = "records") =>
      processor.handle(
        encodeMessages(records, { maxBytes: 1 << 24 }).map((value) => ({ topic, key, value })),
      ),
    upkeep: async (upkeep: UpkeepOptions, cluster = "prod") =>
      (await clusterLoader(options)(cluster)).upkeep(upkeep),
    head: async (cluster = "prod") => (await reader.heads()).find((head) => head.cluster === cluster)!,
    /** Oldest first, baselines included, as `type name@version`. A `?` marks what is inferred. */
    async story(query: SearchQuery = {}) {
      const { items } = await search({ type: ["baseline", "create", "update", "delete"], ...query });
      return items
        .reverse()
        .map(
          ({ type, name, resourceVersion, inferred }) =>
            `${type}${inferred ? "?" : ""} ${name}@${resourceVersion}`,
        );
    },

    // Each record is a second later than the one before.
    probe: (rv: number, more: Partial<ProbeRecord> = {}): ProbeRecord => ({
      record: "probe",
      type: "configmaps",
      rv: String(rv),
      resource: resourceOf({ apiVersion: "v1", kind: "ConfigMap" }),
      ...stamp(),
      ...more,
    }),
    page: (rv: number, objects: KubeObject[], more: Partial<PageRecord> = {}): PageRecord => ({
      record: "page",
      type: "configmaps",
      range: ALL_KEYS,
      rv: String(rv),
      snapshots: objects.map((object) => new Snapshot({ object })),
      ...stamp(),
      ...more,
    }),
    event: (prev: number, object: KubeObject, more: Partial<EventRecord> = {}): EventRecord => ({
      record: "event",
      type: typeOf(resourceOf(object)),
      range: ALL_KEYS,
      prev: String(prev),
      rv: object.metadata.resourceVersion!,
      snapshot: new Snapshot({ object }),
      ...stamp(),
      ...more,
    }),
    imported: (
      origin: ImportRecord["origin"],
      object: KubeObject,
      more: Partial<ImportRecord> = {},
    ): ImportRecord => ({
      record: "import",
      type: typeOf(resourceOf(object)),
      origin,
      snapshot: new Snapshot({ object }),
      ...stamp(),
      ...more,
    }),
    report: (scopes: any[]): ClusterRecord => ({
      record: "report",
      scopes: scopes.map((scope) => ({ since: now, ...scope })),
      ...stamp(),
    }),
  };
}

export type TestArchive = ReturnType<typeof createTestArchive<ReturnType<typeof createMemoryStore>>>;
