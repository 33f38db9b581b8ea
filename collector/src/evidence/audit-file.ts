/** Follows an audit log across rotation and restarts. Reading a line twice is harmless, so in doubt it does. */
import { type FileHandle, mkdir, open, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { basename, dirname, extname, join } from "node:path";
import type { Clock } from "@spoor/core/general/clock";
import { messageOf } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";

export interface AuditFileOptions {
  file: string;
  /** Where it notes how far the bus has the log. */
  positionFile: string;
  /** Gives whether the lines are durable. */
  deliver(lines: string[]): Promise<boolean>;
  clock: Clock;
  logger: Logger;
}

/** A file is known by its first bytes, which hold an audit ID. Its name moves on, and its inode is reused. */
interface Position {
  start: string;
  offset: number;
  modifiedAt: number;
}

const START_BYTES = 256;
const POLL_MS = 250;
const CHUNK_BYTES = 4 << 20;
/** A longer line is passed over. */
const MAX_LINE_BYTES = 64 << 20;

export async function followAuditFile(options: AuditFileOptions, signal: AbortSignal): Promise<void> {
  const { file, positionFile, clock, logger } = options;
  let position = await loadPosition(positionFile);
  let failure: string | undefined;

  /** Gives whether it reached the end. */
  async function readOn(handle: FileHandle): Promise<boolean> {
    const start = await startOf(handle);
    let offset = position?.start === start ? position.offset : 0;
    for (let room = CHUNK_BYTES; !signal.aborted;) {
      const { size, mtimeMs: modifiedAt } = await handle.stat();
      if (size <= offset || start === "") return true;
      const { buffer, bytesRead } = await handle.read({
        buffer: Buffer.allocUnsafe(Math.min(room, size - offset)),
        position: offset,
      });
      const end = buffer.subarray(0, bytesRead).lastIndexOf("\n") + 1;
      if (end === 0 && bytesRead < room) return true;
      if (end === 0 && room < MAX_LINE_BYTES) {
        room *= 2;
        continue;
      }
      const lines = buffer
        .toString("utf8", 0, end)
        .split("\n")
        .map((line) => line.trim());
      if (!(await options.deliver(lines.filter(Boolean)))) return false;
      offset += end || bytesRead;
      position = { start, offset, modifiedAt };
      await mkdir(dirname(positionFile), { recursive: true });
      await writeFile(positionFile, JSON.stringify(position));
    }
    return false;
  }

  async function catchUp(): Promise<void> {
    const handle = await open(file);
    try {
      const wasRotated = position !== undefined && position.start !== (await startOf(handle));
      for (const rotated of wasRotated ? await rotatedSince(file, position!.modifiedAt) : []) {
        const older = await open(rotated);
        if (!(await readOn(older).finally(() => older.close()))) return;
      }
      await readOn(handle);
    } finally {
      await handle.close();
    }
  }

  while (!signal.aborted) {
    try {
      await catchUp();
      failure = undefined;
    } catch (error) {
      const reason = messageOf(error);
      if (reason !== failure) logger.warn({ file, reason }, "cannot follow the audit log; retrying");
      failure = reason;
    }
    await clock.sleep(POLL_MS, signal);
  }
}

/** Empty until there is enough to know the file by. */
async function startOf(handle: FileHandle): Promise<string> {
  const { buffer, bytesRead } = await handle.read({ buffer: Buffer.alloc(START_BYTES), position: 0 });
  const firstLine = buffer.subarray(0, bytesRead).indexOf("\n") + 1;
  return firstLine > 0 || bytesRead === START_BYTES
    ? buffer.toString("base64", 0, firstLine || START_BYTES)
    : "";
}

/** The API server's `audit-TIME.log` and logrotate's `audit.log.1`, oldest first. */
async function rotatedSince(file: string, time: number): Promise<string[]> {
  const [folder, name] = [dirname(file), basename(file)];
  const prefixes = [`${basename(file, extname(file))}-`, `${name}.`, `${name}-`];
  const isRotated = (other: string): boolean =>
    prefixes.some((prefix) => other.startsWith(prefix) && /^\d/.test(other.slice(prefix.length))) &&
    !other.endsWith(".gz");
  const paths = (await readdir(folder)).filter(isRotated).map((other) => join(folder, other));
  const dated = await Promise.all(paths.map(async (path) => ({ path, at: (await stat(path)).mtimeMs })));
  return dated
    .filter(({ at }) => at >= time)
    .sort((a, b) => a.at - b.at)
    .map(({ path }) => path);
}

async function loadPosition(file: string): Promise<Position | undefined> {
  try {
    const position = JSON.parse(await readFile(file, "utf8")) as Position;
    return Number.isInteger(position.offset) ? position : undefined;
  } catch {
    return undefined;
  }
}
