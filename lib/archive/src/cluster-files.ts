/** Which files hold one cluster's rows at one commit. The processor, upkeep and every question find rows here. */
import { type Catalog, keptActors, keptChanges, keptEvidence } from "./catalog.ts";
import { CHANGE_SCHEMA, type ChangeTable } from "./change-table.ts";
import { WHO_SCHEMA, type WhoTable } from "./evidence-table.ts";
import type { Head } from "./head.ts";
import { withOverlays } from "./overlay.ts";
import type { Schema } from "./parquet/schema.ts";
import type { Table } from "./parquet/table.ts";
import type { TableFile } from "./stored-file.ts";

/** How files are fetched and cached, which differs between a reader and a writer. */
export interface FileSource {
  catalog(head: Head): Promise<Catalog>;
  table<S extends Schema>(schema: S, file: TableFile): Promise<Table<S>>;
}

/** It reads the catalog once, so make a new one after each commit. */
export class ClusterFiles {
  readonly #head: Head;
  readonly #source: FileSource;
  #catalog: Promise<Catalog> | undefined;
  #overlays: Promise<TableFile[]> | undefined;

  constructor(head: Head, source: FileSource) {
    this.#head = head;
    this.#source = source;
  }

  catalog(): Promise<Catalog> {
    return (this.#catalog ??= this.#source.catalog(this.#head));
  }

  /** Every file of changes, oldest first. Their ranges of sequence and time may overlap. */
  async changes(): Promise<TableFile[]> {
    return [...keptChanges(await this.catalog()), ...this.#head.fresh];
  }

  /** Every file of evidence, oldest first. */
  async evidence(): Promise<TableFile[]> {
    return [...keptEvidence(await this.catalog()), ...(this.#head.evidence ?? [])];
  }

  /** Opens a file of changes or a checkpoint. Each row has the actor that the latest evidence gave it. */
  async openChanges(file: TableFile): Promise<ChangeTable> {
    const table = await this.#source.table(CHANGE_SCHEMA, file);
    const overlays = await (this.#overlays ??= this.#listOverlays());
    return withOverlays(table, file, overlays, (overlay) => this.#source.table(WHO_SCHEMA, overlay));
  }

  openEvidence(file: TableFile): Promise<WhoTable> {
    return this.#source.table(WHO_SCHEMA, file);
  }

  async #listOverlays(): Promise<TableFile[]> {
    const { evidenceAt, actors = [] } = this.#head;
    // A cluster that has never had evidence has no overlays, which saves a read of the catalog.
    return evidenceAt ? [...keptActors(await this.catalog()), ...actors] : [];
  }
}

/** The files that together give each object's latest row: the checkpoint, and the changes after it. */
export function stateFilesOf({ checkpoint, fresh }: Head): readonly TableFile[] {
  return checkpoint ? [checkpoint, ...fresh.filter(({ last }) => last > checkpoint.last)] : fresh;
}
