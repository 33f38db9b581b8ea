import { open } from "node:fs/promises";

export type Release = () => Promise<void>;

/**
 * Takes the kernel's lock on a file, or gives `undefined` if it is held, by this process or another. The kernel
 * frees it however its holder ends, so no lock is ever stale. The file must never be deleted: a second file of
 * the same name would be a second lock.
 */
export async function tryLockFile(path: string): Promise<Release | undefined> {
  // A native module, which readers and S3 never need.
  const { tryLock } = await import("fs-native-extensions");
  const file = await open(path, "a");
  let locked = false;
  try {
    locked = tryLock(file.fd);
  } finally {
    if (!locked) await file.close();
  }
  if (!locked) return undefined;
  held.add(file);
  return () => file.close().finally(() => held.delete(file));
}

/** The garbage collector closes a file that nothing refers to, which would free its lock. */
const held = new Set<unknown>();
