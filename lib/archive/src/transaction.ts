import type { Clock } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import { type Catalog, readCatalog, writeCatalog } from "./catalog.ts";
import { claimNumber } from "./cluster-numbers.ts";
import { emptyHead, type EditableHead, FORMAT, parseHead, tablesOfHead } from "./head.ts";
import { type DraftFolder, draftKey, headKey } from "./keys.ts";
import { hasCommitted } from "./lost-head.ts";
import type { DecodeCache } from "./parquet/decode-cache.ts";
import type { Schema } from "./parquet/schema.ts";
import { openTable, sourceInMemory, type Table } from "./parquet/table.ts";
import type { BlobStore } from "./store/blob-store.ts";
import { describeFile, MissingFileError, readStoredFile, type StoredFile } from "./stored-file.ts";

export interface TransactionOptions {
  store: BlobStore;
  cache: DecodeCache;
  clock: Clock;
  logger: Logger;
  onPut?: ((cluster: string, key: string) => void) | undefined;
}

/**
 * The commit protocol of one cluster: `put` files, edit `head` to name them, then `commit`. There are no leases;
 * the swap of the head decides. Only this workspace uses it. Others go through `ClusterWriter`.
 */
export class Transaction {
  readonly store: BlobStore;
  readonly clock: Clock;
  /** A draft of the next head. */
  readonly head: EditableHead;
  readonly #options: TransactionOptions;
  #version: string | undefined;
  #committed: string;
  /** Files that were read or written, for as long as the head names them. */
  readonly #files = new Map<string, Uint8Array>();

  private constructor(options: TransactionOptions, head: EditableHead, version: string | undefined) {
    this.store = options.store;
    this.clock = options.clock;
    this.head = head;
    this.#options = options;
    this.#version = version;
    this.#committed = JSON.stringify(head);
  }

  static async open(cluster: string, options: TransactionOptions): Promise<Transaction> {
    const key = headKey(cluster);
    const blob = await options.store.get(key);
    if (!blob && (await hasCommitted(options.store, cluster))) throw new MissingFileError(key);
    return new Transaction(options, blob ? parseHead(key, blob.bytes) : emptyHead(cluster), blob?.version);
  }

  /** Begins with an empty head, which a commit puts in place of one that is damaged or missing. */
  static overDamagedHead(
    cluster: string,
    version: string | undefined,
    options: TransactionOptions,
  ): Transaction {
    return new Transaction(options, emptyHead(cluster), version);
  }

  /** The bytes of the files that it holds. */
  get size(): number {
    return [...this.#files.values()].reduce((sum, bytes) => sum + bytes.length, 0);
  }

  /** Stores a file that no reader sees until a commit names it. */
  async put(folder: DraftFolder, bytes: Uint8Array): Promise<StoredFile> {
    const key = draftKey(folder, this.head.cluster, this.head.counter + 1);
    // The name is unique, so "exists" can only be this very write, retried.
    await this.store.create(key, bytes);
    this.#files.set(key, bytes);
    this.#options.onPut?.(this.head.cluster, key);
    return describeFile(key, bytes);
  }

  /** Opens a file in memory, so that its bodies can be read without waiting. */
  async table<S extends Schema>(schema: S, file: StoredFile, cache = this.#options.cache): Promise<Table<S>> {
    const bytes = this.#files.get(file.key) ?? (await readStoredFile(this.store, file));
    this.#files.set(file.key, bytes);
    return openTable({ schema, source: sourceInMemory(file.key, bytes), cache });
  }

  catalog(): Promise<Catalog> {
    return readCatalog(this.store, this.head.catalog);
  }

  async putCatalog(catalog: Catalog): Promise<void> {
    this.head.catalog = await writeCatalog(catalog, (bytes) => this.put("catalogs", bytes));
  }

  /** Publishes the draft. Rejects with `conflict` if another writer has committed meanwhile. */
  async commit(): Promise<void> {
    const { head } = this;
    const key = headKey(head.cluster);
    // Heads only move forward, so what was a duplicate at this head is one at any later head too.
    if (JSON.stringify(head) === this.#committed) return;
    if (head.format < FORMAT) await this.#upgrade();
    head.number ??= await claimNumber(this.store, head.cluster);
    head.counter += 1;
    head.committedAt = this.clock.now();
    const text = JSON.stringify(head);
    const bytes = Buffer.from(text);
    const version = await (this.#version === undefined
      ? this.store.create(key, bytes)
      : this.store.replace(key, bytes, this.#version));
    if (version === undefined) {
      throw new SpoorError("conflict", `another writer has committed to the cluster ${head.cluster}`, {
        hint: "Try again.",
      });
    }
    this.#version = version;
    this.#committed = text;
    const named = new Set(tablesOfHead(head).map((file) => file.key));
    for (const held of this.#files.keys()) if (!named.has(held)) this.#files.delete(held);
  }

  /** It rides on an ordinary commit, so it happens all at once or not at all. No Parquet file is touched. */
  async #upgrade(): Promise<void> {
    const { head } = this;
    const hint = "An older Spoor cannot read it from now on. To go back, you need a backup from before this.";
    this.#options.logger.warn(
      { cluster: head.cluster, hint },
      `moving the cluster's archive to format ${FORMAT}`,
    );
    if (head.catalog) await this.putCatalog(await this.catalog());
    head.format = FORMAT;
  }
}
