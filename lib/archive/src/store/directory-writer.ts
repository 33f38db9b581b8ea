import { createHash } from "node:crypto";
import type { BigIntStats } from "node:fs";
import { type FileHandle, mkdir, open, readdir, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { SECOND, systemClock } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import { ifPresent } from "./disk-errors.ts";
import { type Release, tryLockFile } from "./file-lock.ts";

/** Holds locks and unfinished files. No key can name it. */
export const PRIVATE_FOLDER = ".spoor";
const LOCK_WAIT_MS = 30 * SECOND;

/** Every replacement moves the modification time forward, so a listing need not read any content. */
export function versionOf({ size, mtimeNs }: BigIntStats): string {
  return `${mtimeNs}-${size}`;
}

export interface DirectoryWriter {
  /** Writes if the file's version is `expected`, where `undefined` means absent. Gives the new version. */
  swap(key: string, bytes: Uint8Array, expected: string | undefined): Promise<string | undefined>;
  remove(key: string): Promise<void>;
}

/** Keys share sixteen slots, each a lock and one temporary file that only the lock's holder touches. */
export function createDirectoryWriter(root: string): DirectoryWriter {
  const folder = join(root, PRIVATE_FOLDER);
  let prepared = false;

  async function inSlot<T>(key: string, work: (temporary: string) => Promise<T>): Promise<T> {
    if (!prepared) {
      await makeFolder(folder);
      await removeLeftovers(folder);
      prepared = true;
    }
    const slot = join(folder, createHash("sha256").update(key).digest("hex").charAt(0));
    const release = await waitForLock(`${slot}.lock`);
    try {
      return await work(`${slot}.tmp`);
    } catch (error) {
      await rm(`${slot}.tmp`, { force: true });
      throw error;
    } finally {
      await release();
    }
  }

  return {
    swap: (key, bytes, expected) =>
      inSlot(key, async (temporary) => {
        const path = join(root, key);
        const current = await ifPresent(stat(path, { bigint: true }));
        if ((current && versionOf(current)) !== expected) return undefined;
        const written = await writeDurably(temporary, bytes, current?.mtimeNs ?? 0n);
        if (!current) await makeFolder(dirname(path));
        await rename(temporary, path);
        await syncFolder(dirname(path));
        return versionOf(written);
      }),
    remove: (key) => inSlot(key, () => rm(join(root, key), { force: true })),
  };
}

async function waitForLock(path: string): Promise<Release> {
  // A blocking wait would take one of Node's four file threads from the holder.
  for (let waited = 0, pause = 1; waited < LOCK_WAIT_MS; waited += pause, pause = Math.min(2 * pause, 16)) {
    const release = await tryLockFile(path);
    if (release) return release;
    await systemClock.sleep(pause);
  }
  throw new SpoorError("unavailable", `another process has held ${path} for ${LOCK_WAIT_MS / SECOND} s`, {
    hint: "A Spoor that writes to this archive is suspended or stuck. Resume it or end it.",
  });
}

/** What killed writers left behind. */
async function removeLeftovers(folder: string): Promise<void> {
  for (const name of await readdir(folder)) {
    if (!name.endsWith(".tmp")) continue;
    const release = await tryLockFile(join(folder, `${basename(name, ".tmp")}.lock`));
    if (release) await rm(join(folder, name), { force: true }).finally(release);
  }
}

async function writeDurably(path: string, bytes: Uint8Array, afterNs: bigint): Promise<BigIntStats> {
  const file = await open(path, "w");
  try {
    await file.writeFile(bytes);
    const stats = await stampAfter(file, afterNs);
    await file.sync();
    return stats;
  } finally {
    await file.close();
  }
}

/** Clocks step back, and file systems round times, some to two seconds. */
async function stampAfter(file: FileHandle, afterNs: bigint): Promise<BigIntStats> {
  for (let step = 0.001; step < 100; step *= 10) {
    const stats = await file.stat({ bigint: true });
    if (stats.mtimeNs > afterNs) return stats;
    await file.utimes(stats.atime, Number(afterNs) / 1e9 + step);
  }
  throw new SpoorError("unavailable", "the archive's file system does not keep modification times", {
    hint: "Use a local disk. For a bucket, use --archive s3://bucket/prefix instead of a mount.",
  });
}

/** A new folder survives a power cut only once its parent is synced. */
async function makeFolder(path: string): Promise<void> {
  const first = await mkdir(path, { recursive: true });
  if (first === undefined) return;
  for (let made = path; made.length >= first.length; made = dirname(made)) await syncFolder(dirname(made));
}

async function syncFolder(path: string): Promise<void> {
  // Windows cannot sync a folder.
  if (process.platform === "win32") return;
  const folder = await open(path, "r");
  await folder.sync().finally(() => folder.close());
}
