import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { SpoorError } from "@spoor/core/general/errors";
import { PRIVATE_FOLDER } from "./directory-writer.ts";
import { explainDiskError } from "./disk-errors.ts";
import { type Release, tryLockFile } from "./file-lock.ts";

/** Claims an archive's folder, which is created if need be, until the release or the end of the process. */
export async function lockExclusively(path: string): Promise<Release> {
  try {
    await mkdir(join(path, PRIVATE_FOLDER), { recursive: true });
    const release = await tryLockFile(join(path, PRIVATE_FOLDER, "exclusive.lock"));
    if (release) return release;
  } catch (error) {
    throw explainDiskError(error, "write", path);
  }
  throw new SpoorError("conflict", `another Spoor is already recording into ${path}`, {
    hint: "Stop it, or give this one its own --archive. To read, use `spoor log` or `spoor api`.",
  });
}
