/** What a cluster keeps for long. It lies outside the head, which must stay small, and is replaced whole. */
import * as z from "zod";
import { gapSchema, stopSchema } from "./head.ts";
import type { BlobStore } from "./store/blob-store.ts";
import {
  parseStoredJson,
  readStoredFile,
  sha256,
  type StoredFile,
  type TableFile,
  tableFileSchema,
} from "./stored-file.ts";

const catalogSchema = z.looseObject({
  /** Every file ever sealed, in order. Expired ones stay listed, because the digest is made from all. */
  sealed: z.array(tableFileSchema.extend({ table: z.enum(["evidence", "actors"]).optional() })),
  /** Retention has removed the files of evidence that end before this time. */
  evidenceFrom: z.number().optional(),
  /** Retention has removed the changes up to this sequence, of which the latest was at this time. */
  expired: z.object({ sequence: z.number(), time: z.number() }).optional(),
  /** In order. Once changes have expired, the first holds the state that they left. */
  checkpoints: z.array(tableFileSchema),
  gaps: z.array(gapSchema),
  stops: z.array(stopSchema).optional(),
  /** Damaged files that a repair has given up, each with the sequences of changes that may have gone with it. */
  lost: z.array(z.object({ key: z.string(), first: z.number(), last: z.number() })).optional(),
});
export type Catalog = z.infer<typeof catalogSchema>;

export async function readCatalog(store: BlobStore, file: StoredFile | undefined): Promise<Catalog> {
  if (!file) return { sealed: [], checkpoints: [], gaps: [] };
  return parseStoredJson(file.key, await readStoredFile(store, file), catalogSchema);
}

/** The sealed files of changes that have not expired. */
export function keptChanges(catalog: Catalog): TableFile[] {
  return sealedOf(catalog, undefined).filter(({ last }) => last > (catalog.expired?.sequence ?? 0));
}

export function keptEvidence(catalog: Catalog): TableFile[] {
  return sealedOf(catalog, "evidence").filter(({ maxTime }) => maxTime >= (catalog.evidenceFrom ?? 0));
}

/** Oldest first. */
export function keptActors(catalog: Catalog): TableFile[] {
  return sealedOf(catalog, "actors").filter(({ last }) => last > (catalog.expired?.sequence ?? 0));
}

function sealedOf({ sealed, lost = [] }: Catalog, table: "evidence" | "actors" | undefined): TableFile[] {
  return sealed.filter((file) => file.table === table && !lost.some(({ key }) => key === file.key));
}

/** Whether this change may have been in a file that was given up. */
export function mayBeLost({ lost = [] }: Catalog, sequence: number): boolean {
  return lost.some(({ first, last }) => first <= sequence && sequence <= last);
}

/** Every file that the catalog names and that must exist. */
export function tablesOfCatalog(catalog: Catalog): TableFile[] {
  return [...keptChanges(catalog), ...keptEvidence(catalog), ...keptActors(catalog), ...catalog.checkpoints];
}

/** A SHA-256 chain: the digest of the first n files never changes, whatever is sealed or expires later. */
export function digestOf(files: readonly TableFile[]): string {
  return files.reduce(
    (digest, file) =>
      sha256(
        [digest, file.key, file.sha256, file.rows, file.first, file.last, file.minTime, file.maxTime].join(
          "\n",
        ),
      ),
    sha256(""),
  );
}
