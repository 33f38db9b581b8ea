/** Sealing moves fresh changes to `changes/`, where outside readers find them, one file for each day. */
import { CHANGE_SCHEMA, type LocatedRow, rowsOf } from "@spoor/archive/change-table";
import type { Head } from "@spoor/archive/head";
import { sealedKey } from "@spoor/archive/keys";
import { LARGE_PAGES } from "@spoor/archive/parquet/write-table";
import { damaged, describeFile, MissingFileError, type TableFile } from "@spoor/archive/stored-file";
import type { ClusterWriter } from "@spoor/archive/writer";
import { DAY, HOUR, isoTime, MINUTE } from "@spoor/core/general/clock";
import { writeCheckpoint } from "./checkpoint.ts";
import { sealEvidence } from "./evidence.ts";
import { loadRows, rewrite } from "./rewrite.ts";

const MAX_FRESH_ROWS = 100_000;
const MAX_FRESH_BYTES = 64 << 20;

// Audit evidence for the day's last changes is still on its way at midnight.
const SETTLING_MS = 10 * MINUTE;

export function isFull({ fresh }: Head): boolean {
  const total = (measure: "rows" | "bytes"): number => fresh.reduce((sum, file) => sum + file[measure], 0);
  return total("rows") >= MAX_FRESH_ROWS || total("bytes") >= MAX_FRESH_BYTES;
}

export function hasClosedDay({ fresh, asOf, committedAt }: Head, now: number): boolean {
  // While a backlog is worked off, the records say what day it is. Once nothing comes, the clock does.
  const today = dayOf((now - committedAt > HOUR ? now : Math.min(asOf, now)) - SETTLING_MS);
  return fresh.some(({ minTime }) => dayOf(minTime) < today);
}

/** The plan is committed first, so that whoever finishes it gives the same rows the same file names. */
export async function seal(writer: ClusterWriter): Promise<void> {
  const { head } = writer;
  // An earlier attempt may have stored its files before the latest actors were known.
  const sealedBefore = head.sealing === undefined ? (head.fresh[0]?.first ?? Infinity) - 1 : Infinity;
  if (head.sealing === undefined) {
    await writeCheckpoint(writer);
    head.sealing = head.sequence;
    await writer.commit();
  }
  const through = head.sealing;
  const catalog = await writer.catalog();
  const days = new Map<number, LocatedRow[]>();
  for (const row of await loadRows(
    writer,
    head.fresh.filter(({ last }) => last <= through),
  )) {
    const day = dayOf(row.index.time);
    if (!days.get(day)?.push(row)) days.set(day, [row]);
  }
  for (const [day, rows] of [...days].sort(([a], [b]) => a - b))
    catalog.sealed.push(await sealDay(writer, day, rows));

  await sealEvidence(writer, catalog, sealedBefore);

  // Old checkpoints only shorten a look back in time, so one is kept when it saves far more rows than it has.
  const checkpoint = head.checkpoint!;
  if (checkpoint.last - (catalog.checkpoints.at(-1)?.last ?? 0) > 4 * checkpoint.rows)
    catalog.checkpoints.push(checkpoint);
  catalog.gaps.push(...head.gaps.splice(0));
  await writer.putCatalog(catalog);
  head.fresh = head.fresh.filter(({ last }) => last > through);
  head.sealing = undefined;
  await writer.commit();
}

async function sealDay(writer: ClusterWriter, day: number, rows: LocatedRow[]): Promise<TableFile> {
  const { bytes, extent } = await rewrite(rows, LARGE_PAGES);
  const key = sealedKey(writer.head.cluster, isoTime(day * DAY).split("T")[0]!, extent);
  if (await writer.store.create(key, bytes)) return { ...describeFile(key, bytes), ...extent };

  // An earlier attempt got this far. Outside readers may have seen its file, so that is the one to keep.
  const existing = await writer.store.get(key);
  if (!existing) throw new MissingFileError(key);
  const file = { ...describeFile(key, existing.bytes), ...extent };
  const found = [...rowsOf([await writer.table(CHANGE_SCHEMA, file)])];
  const isSame = ({ index }: LocatedRow, i: number): boolean =>
    index.sequence === rows[i]?.index.sequence && index.resourceVersion === rows[i].index.resourceVersion;
  if (found.length !== rows.length || !found.every(isSame))
    throw damaged(key, "already exists, with other changes");
  return file;
}

function dayOf(time: number): number {
  return Math.floor(time / DAY);
}
