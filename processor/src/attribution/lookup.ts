import type { ChangeIndex, ChangeRow } from "@spoor/archive/change-table";
import type { ClusterFiles } from "@spoor/archive/cluster-files";
import { evidenceIn } from "@spoor/archive/evidence-table";
import type { TableFile } from "@spoor/archive/stored-file";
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

/** Finds one cluster's committed changes and evidence, by object and time. */
export class Lookup {
  readonly #files: ClusterFiles;

  constructor(files: ClusterFiles) {
    this.#files = files;
  }

  async evidence(windows: Windows): Promise<Evidence[]> {
    const files = await this.#files.evidence(({ minTime, maxTime }) => windows.overlaps(minTime, maxTime));
    const search = { ...windows.span, isWanted: (name: string) => windows.names.has(name) };
    const found: Evidence[] = [];
    for (const file of files) {
      for (const one of evidenceIn([await this.#files.openEvidence(file)], search))
        if (windows.has(one, one.began, one.ended)) found.push(one);
    }
    return found;
  }

  /** Oldest first. */
  changeFiles(): Promise<TableFile[]> {
    return this.#files.changes();
  }

  async changes(windows: Windows): Promise<Row[]> {
    const { from, to } = windows.span;
    const found: Row[][] = [];
    const files = await this.#files.changes(({ minTime, minNotBefore = minTime, maxTime }) =>
      windows.overlaps(Math.min(minNotBefore, minTime), maxTime),
    );
    for (const file of files) {
      const rows = await this.changesIn(file, windows.names, { from, to });
      found.push(rows.filter(({ index }) => isWithin(windows, index)));
    }
    return found.flat();
  }

  /** With the actors that they have now. The empty name stands for all. */
  async changesIn(file: TableFile, names: Set<string>, { from = 0, to = Infinity } = {}): Promise<Row[]> {
    const { groups } = await this.#files.openChanges(file);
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
}

export function isWithin(windows: Windows, row: ChangeIndex): boolean {
  return [row, namelessOf(row)].some((target) => windows.has(target, earliest(row), row.time));
}
