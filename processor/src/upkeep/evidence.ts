/** Upkeep of evidence, and of the actors that lie over committed changes. */
import { type Catalog, keptActors } from "@spoor/archive/catalog";
import {
  ACTORS_SCHEMA,
  actorsIn,
  byTarget,
  EVIDENCE_SCHEMA,
  evidenceIn,
  extentOfActors,
  extentOfEvidence,
  WHO_SCHEMA,
  type WhoTable,
} from "@spoor/archive/evidence-table";
import type { Head } from "@spoor/archive/head";
import { writeTable } from "@spoor/archive/parquet/write-table";
import { CONCURRENCY } from "@spoor/archive/reader";
import type { TableFile } from "@spoor/archive/stored-file";
import type { ClusterWriter } from "@spoor/archive/writer";
import { DAY } from "@spoor/core/general/clock";
import type { Evidence } from "@spoor/core/evidence/evidence";
import pMap from "p-map";
import { mergeTail } from "./merge.ts";

const MAX_FRESH_ROWS = 100_000;

export function hasUnsealedEvidence({ evidence = [], actors = [] }: Head): boolean {
  return evidence.length + actors.length > 0;
}

/** Evidence is sealed along with the changes, unless there is much of it, or none of them. */
export function isEvidenceDue(head: Head, now: number): boolean {
  const { evidence = [], fresh } = head;
  if (evidence.reduce((sum, { rows }) => sum + rows, 0) >= MAX_FRESH_ROWS) return true;
  return fresh.length === 0 && hasUnsealedEvidence(head) && now - head.committedAt > DAY;
}

export async function mergeEvidence(writer: ClusterWriter): Promise<void> {
  const { head } = writer;
  head.evidence &&= await mergeTail(head.evidence, async (files) =>
    putEvidence(writer, "fresh", [...evidenceIn(await open(writer, files))]),
  );
  head.actors &&= await mergeTail(head.actors, async (files) => (await putActors(writer, files))!);
}

/** Moves the head's evidence and actors to the catalog. The actors of changes after `sealedBefore` are in their rows. */
export async function sealEvidence(
  writer: ClusterWriter,
  catalog: Catalog,
  sealedBefore = Infinity,
): Promise<void> {
  const { head } = writer;
  const days = new Map<number, Evidence[]>();
  for (const one of evidenceIn(await open(writer, head.evidence ?? []))) {
    const day = Math.floor(one.began / DAY);
    if (!days.get(day)?.push(one)) days.set(day, [one]);
  }
  for (const rows of days.values())
    catalog.sealed.push({ ...(await putEvidence(writer, "evidence", rows)), table: "evidence" });
  // Where an older overlay stays, the newer one must stay too.
  const through = keptActors(catalog).reduce((max, { last }) => Math.max(max, last), sealedBefore);
  const actors = await putActors(writer, head.actors ?? [], through);
  if (actors) catalog.sealed.push({ ...actors, table: "actors" });
  head.evidence = head.actors = undefined;
}

async function putEvidence(
  writer: ClusterWriter,
  folder: "fresh" | "evidence",
  rows: Evidence[],
): Promise<TableFile> {
  const file = await writer.put(folder, await writeTable(EVIDENCE_SCHEMA, rows.sort(byTarget)));
  return { ...file, ...extentOfEvidence(rows) };
}

async function putActors(
  writer: ClusterWriter,
  files: TableFile[],
  through = Infinity,
): Promise<TableFile | undefined> {
  const rows = actorsIn(await open(writer, files)).filter(({ sequence }) => sequence <= through);
  if (rows.length === 0) return undefined;
  return { ...(await writer.put("actors", await writeTable(ACTORS_SCHEMA, rows))), ...extentOfActors(rows) };
}

function open(writer: ClusterWriter, files: TableFile[]): Promise<WhoTable[]> {
  return pMap(files, (file) => writer.table(WHO_SCHEMA, file), { concurrency: CONCURRENCY });
}
