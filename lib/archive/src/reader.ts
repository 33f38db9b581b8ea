import { isKind, type SpoorError } from "@spoor/core/general/errors";
import { LRUCache } from "lru-cache";
import pMap from "p-map";
import { createBlockCache } from "./block-cache.ts";
import { type Catalog, readCatalog } from "./catalog.ts";
import { type Head, parseHead } from "./head.ts";
import { HEADS } from "./keys.ts";
import { createDecodeCache, type DecodeCache } from "./parquet/decode-cache.ts";
import type { TableSource } from "./parquet/row-group.ts";
import type { Schema } from "./parquet/schema.ts";
import { openTable, type Table } from "./parquet/table.ts";
import type { BlobStore } from "./store/blob-store.ts";
import type { StoredFile } from "./stored-file.ts";

/** How many requests one query keeps in flight. */
export const CONCURRENCY = 16;

// These add up to 272 MiB, whatever the archive's size.
const MiB = 1 << 20;
const LIMITS = {
  tableBytes: 96 * MiB,
  columnBytes: 96 * MiB,
  blockBytes: 32 * MiB,
  pageBytes: 32 * MiB,
  catalogBytes: 16 * MiB,
};

/** Reads an archive, and never writes. Only heads change, so all else is cached. Modify nothing that it gives. */
export class ArchiveReader {
  readonly store: BlobStore;
  readonly #sourceOf: (file: StoredFile) => TableSource;
  readonly #decoded: DecodeCache = createDecodeCache(LIMITS);
  readonly #heads = new Map<string, { version: string; head: Head }>();
  readonly #catalogs = new LRUCache<string, Catalog>({ maxSize: LIMITS.catalogBytes });
  readonly #tables = new LRUCache<string, object>({ maxSize: LIMITS.tableBytes });

  constructor(store: BlobStore) {
    this.store = store;
    this.#sourceOf = createBlockCache(store, LIMITS.blockBytes);
  }

  /** How often a follower should look at the heads. In a bucket, each look is a request that costs money. */
  get pollMs(): number {
    return this.store.location.startsWith("s3://") ? 2000 : 250;
  }

  /**
   * Every cluster's current head, by name. It takes one listing, and a read of each head that has moved.
   * With `onDamaged`, a head that cannot be understood is left out instead of failing them all.
   */
  async heads({ onDamaged }: { onDamaged?: (error: SpoorError) => void } = {}): Promise<Head[]> {
    const listed: { key: string; version: string }[] = [];
    for await (const entry of this.store.list(HEADS)) if (entry.key.endsWith(".json")) listed.push(entry);
    const leaveOut = (error: unknown): undefined => {
      if (!onDamaged || !isKind(error, "damaged")) throw error;
      onDamaged(error);
    };
    const heads = await pMap(listed, (entry) => this.#head(entry).catch(leaveOut), {
      concurrency: CONCURRENCY,
    });
    return heads.filter((head) => head !== undefined).sort((a, b) => (a.cluster < b.cluster ? -1 : 1));
  }

  async catalog({ catalog: file }: Head): Promise<Catalog> {
    const cached = file && this.#catalogs.get(file.sha256);
    if (cached) return cached;
    const catalog = await readCatalog(this.store, file);
    if (file) this.#catalogs.set(file.sha256, catalog, { size: file.bytes });
    return catalog;
  }

  async table<S extends Schema>(schema: S, file: StoredFile): Promise<Table<S>> {
    const cached = this.#tables.get(file.key) as Table<S> | undefined;
    if (cached) return cached;
    const table = await openTable({ schema, source: this.#sourceOf(file), cache: this.#decoded });
    this.#tables.set(file.key, table, { size: table.indexBytes });
    return table;
  }

  async #head({ key, version }: { key: string; version: string }): Promise<Head | undefined> {
    const known = this.#heads.get(key);
    if (known?.version === version) return known.head;
    const blob = await this.store.get(key);
    if (!blob) return undefined;
    const head = parseHead(key, blob.bytes);
    this.#heads.set(key, { version: blob.version, head });
    return head;
  }
}
