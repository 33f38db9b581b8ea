import { type FileHandle, open, readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { BlobStore, ByteRange } from "./blob-store.ts";
import { createDirectoryWriter, versionOf } from "./directory-writer.ts";
import { explainDiskError, ifPresent } from "./disk-errors.ts";
import { checkKey, checkPrefix, isKey } from "./keys.ts";

/** A folder as a bucket, safe to share between the processes of one machine. The first write creates it. */
export function createDirectoryStore(path: string): BlobStore {
  const root = resolve(path);
  const writer = createDirectoryWriter(root);

  async function explained<T>(action: "read" | "write", key: string, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw explainDiskError(error, action, join(root, key));
    }
  }

  /** Needs no lock: an open file stays the same when another is renamed over it. */
  function read<T>(key: string, work: (file: FileHandle) => Promise<T>): Promise<T | undefined> {
    return explained("read", key, async () => {
      const file = await ifPresent(open(join(root, checkKey(key)), "r"));
      return file && work(file).finally(() => file.close());
    });
  }

  async function* list(prefix: string): AsyncGenerator<{ key: string; version: string }> {
    const entries = await explained("read", prefix, () =>
      ifPresent(readdir(join(root, checkPrefix(prefix)))),
    );
    for (const name of entries ?? []) {
      const key = prefix + name;
      if (!isKey(key)) continue;
      const stats = await explained("read", key, () => ifPresent(stat(join(root, key), { bigint: true })));
      if (stats?.isDirectory()) yield* list(`${key}/`);
      else if (stats?.isFile()) yield { key, version: versionOf(stats) };
    }
  }

  return {
    location: root,
    get: (key) =>
      read(key, async (file) => ({
        version: versionOf(await file.stat({ bigint: true })),
        bytes: await file.readFile(),
      })),
    getRange: (key, range) => read(key, (file) => readRange(file, range)),
    create: (key, bytes) => explained("write", key, () => writer.swap(checkKey(key), bytes, undefined)),
    replace: (key, bytes, version) =>
      explained("write", key, () => writer.swap(checkKey(key), bytes, version)),
    delete: (key) => explained("write", key, () => writer.remove(checkKey(key))),
    list,
  };
}

async function readRange(file: FileHandle, { start, end }: ByteRange): Promise<Uint8Array> {
  const { size } = await file.stat();
  const bytes = Buffer.allocUnsafeSlow(Math.max(0, Math.min(end, size) - start));
  let filled = 0;
  while (filled < bytes.length) {
    const { bytesRead } = await file.read(bytes, filled, bytes.length - filled, start + filled);
    if (bytesRead === 0) break;
    filled += bytesRead;
  }
  return bytes.subarray(0, filled);
}
