import { keptActors, keptChanges, keptEvidence } from "@spoor/archive/catalog";
import { CHANGE_SCHEMA, type ChangeIndex, type ChangeRow } from "@spoor/archive/change-table";
import { evidenceIn, WHO_SCHEMA } from "@spoor/archive/evidence-table";
import { tablesOfHead } from "@spoor/archive/head";
import { withOverlays } from "@spoor/archive/overlay";
import type { DecodeCache } from "@spoor/archive/parquet/decode-cache";
import type { Schema } from "@spoor/archive/parquet/schema";
import type { Table } from "@spoor/archive/parquet/table";
import type { ArchiveReader } from "@spoor/archive/reader";
import type { TableFile } from "@spoor/archive/stored-file";
import type { ClusterWriter } from "@spoor/archive/writer";
import { earliest } from "@spoor/core/attribution/subject";
import type { Evidence } from "@spoor/core/evidence/evidence";
import { namelessOf, type Windows } from "./windows.ts";

/** A change, committed or not. */
export interface Row {
  index: ChangeIndex;
  read(column: "fields" | "object"): Promise<string>;
}

export function pendingRow(row: ChangeRow): Row {
  return { index: row, read: async (column) => row[column].toString() };
}

/** Finds one cluster's committed changes and evidence. Fresh files are in memory; of sealed ones it reads parts. */
export class Lookup {
  readonly #writer: ClusterWriter;
  readonly #reader: ArchiveReader;
  readonly #cache: DecodeCache;
  readonly #fresh = new Map<string, Promise<unknown>>();

  constructor(writer: ClusterWriter, shared: { reader: ArchiveReader; cache: DecodeCache }) {
    this.#writer = writer;
    this.#reader = shared.reader;
    this.#cache = shared.cache;
  }

  /** Lets go of the files that upkeep has replaced. */
  prune(): void {
    const named = new Set(tablesOfHead(this.#writer.head).map(({ key }) => key));
    for (const key of this.#fresh.keys()) if (!named.has(key)) this.#fresh.delete(key);
  }

  async evidence(windows: Windows): Promise<Evidence[]> {
    const { head } = this.#writer;
    const files = [...keptEvidence(await this.#reader.catalog(head)), ...(head.evidence ?? [])];
    const search = { ...windows.span, isWanted: (name: string) => windows.names.has(name) };
    const found: Evidence[] = [];
    for (const file of files.filter(({ minTime, maxTime }) => windows.overlaps(minTime, maxTime))) {
      for (const one of evidenceIn([await this.#open(WHO_SCHEMA, file)], search))
        if (windows.has(one, one.began, one.ended)) found.push(one);
    }
    return found;
  }

  /** Oldest first. */
  async changeFiles(): Promise<TableFile[]> {
    const { head } = this.#writer;
    return [...keptChanges(await this.#reader.catalog(head)), ...head.fresh];
  }

  async changes(windows: Windows): Promise<Row[]> {
    const { from, to } = windows.span;
    const found: Row[][] = [];
    for (const file of await this.changeFiles()) {
      if (!windows.overlaps(Math.min(file.minNotBefore ?? Infinity, file.minTime), file.maxTime)) continue;
      const rows = await this.changesIn(file, windows.names, { from, to });
      found.push(rows.filter(({ index }) => isWithin(windows, index)));
    }
    return found.flat();
  }

  /** With the actors that they have now. The empty name stands for all. */
  async changesIn(file: TableFile, names: Set<string>, { from = 0, to = Infinity } = {}): Promise<Row[]> {
    const { head } = this.#writer;
    const overlays = [...keptActors(await this.#reader.catalog(head)), ...(head.actors ?? [])];
    const stored = await this.#open(CHANGE_SCHEMA, file);
    const { groups } = await withOverlays(stored, file, overlays, (one) => this.#open(WHO_SCHEMA, one));
    const rows: Row[] = [];
    for (const group of groups) {
      const { values, codes } = group.texts("name");
      const wanted = values.map((name) => names.has(name) || names.has(""));
      if (!wanted.includes(true)) continue;
      const [times, notBefores] = [group.numbers("time"), group.numbers("notBefore")];
      let indexAt: ((row: number) => ChangeIndex) | undefined;
      for (let row = 0; row < group.length; row++) {
        if (!wanted[codes[row]!] || times[row]! < from || (notBefores[row] || times[row]!) > to) continue;
        const index = (indexAt ??= group.indexReader())(row);
        rows.push({ index, read: async (column) => (await group.readBody(column, row)).toString() });
      }
    }
    return rows;
  }

  #open<S extends Schema>(schema: S, file: TableFile): Promise<Table<S>> {
    if (!tablesOfHead(this.#writer.head).includes(file)) return this.#reader.table(schema, file);
    if (!this.#fresh.has(file.key)) this.#fresh.set(file.key, this.#writer.table(schema, file, this.#cache));
    return this.#fresh.get(file.key) as Promise<Table<S>>;
  }
}

export function isWithin(windows: Windows, row: ChangeIndex): boolean {
  return [row, namelessOf(row)].some((target) => windows.has(target, earliest(row), row.time));
}
