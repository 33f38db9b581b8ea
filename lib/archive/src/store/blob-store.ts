/** How many requests one task keeps in flight. */
export const CONCURRENCY = 16;

export interface Blob {
  bytes: Uint8Array;
  /** Opaque, like an ETag. It may repeat when the content does. */
  version: string;
}

export interface ByteRange {
  start: number;
  /** Exclusive. */
  end: number;
}

/**
 * A bucket, or a directory that makes the same promises: a write is atomic, durable once it resolves, and
 * visible to every later read. Keys are `/`-separated ASCII. Failures are `SpoorError`s, and a write that
 * rejects may still have happened. So may one that gives `undefined`, if its answer was lost and another writer
 * has replaced it since: never delete what a lost swap refers to without reading the blob again.
 */
export interface BlobStore {
  /** The directory or URL, for messages. */
  readonly location: string;
  get(key: string): Promise<Blob | undefined>;
  /** Gives fewer bytes when the blob ends early. */
  getRange(key: string, range: ByteRange): Promise<Uint8Array | undefined>;
  /** Writes only if the key is absent. Gives the new version, or `undefined` if the key exists. */
  create(key: string, bytes: Uint8Array): Promise<string | undefined>;
  /** Writes only if the blob still has this version. Gives the new version, or `undefined` if it has not. */
  replace(key: string, bytes: Uint8Array, version: string): Promise<string | undefined>;
  /** Deleting an absent key succeeds. */
  delete(key: string): Promise<void>;
  /** Every key below a prefix that ends in `/`, in no promised order. */
  list(prefix: string): AsyncIterable<{ key: string; version: string }>;
}
