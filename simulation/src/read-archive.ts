import { type ChangeIndex, rowsOf } from "@spoor/archive/change-table";
import { ClusterFiles } from "@spoor/archive/cluster-files";
import { DEAD_LETTERS } from "@spoor/archive/dead-letters";
import { emptyHead, type Head, isRetracted } from "@spoor/archive/head";
import { heldBatches } from "@spoor/archive/held";
import { type OpenGap, openGapsOf } from "@spoor/archive/open-gaps";
import { ArchiveReader } from "@spoor/archive/reader";
import type { BlobStore } from "@spoor/archive/store/blob-store";
import { verifyArchive } from "@spoor/archive/verify";
import { decodeMessage } from "@spoor/bus/decode";
import type { Actor } from "@spoor/core/changes/change";
import type { ClusterRecord } from "@spoor/core/changes/record";
import type { KubeObject } from "@spoor/core/objects/object";
import { REFUSALS } from "@spoor/processor/take-in";

export type Row = Omit<ChangeIndex, "actor"> & { object: KubeObject; actor: Actor };

export interface Archived {
  head: Head;
  /** In order of sequence, without those that were retracted. */
  rows: Row[];
  gaps: (OpenGap & { to?: number })[];
  /** The records that are kept as another cluster's, or as those of its former self. */
  refused: ClusterRecord[];
  /** How many batches still wait for a repair. */
  held: number;
}

/** What `verify` finds, and the dead letters that were not refused on purpose. */
export async function problemsOf(store: BlobStore): Promise<string[]> {
  const { problems } = await verifyArchive(store);
  const failed = (await lettersIn(store)).filter(({ reason }) => !Object.values(REFUSALS).includes(reason));
  return [...problems, ...failed.map(({ reason }) => `a dead letter: ${reason}`)];
}

export async function readCluster(store: BlobStore, cluster: string): Promise<Archived> {
  const reader = new ArchiveReader(store);
  const head = (await reader.heads()).find((one) => one.cluster === cluster) ?? emptyHead(cluster);
  const files = new ClusterFiles(head, reader);
  const rows: Row[] = [];
  for (const file of await files.changes()) {
    for (const { index, group, row } of rowsOf([await files.openChanges(file)])) {
      if (isRetracted(head, index.sequence)) continue;
      const object = JSON.parse((await group.readBody("object", row)).toString());
      rows.push({ ...index, object, actor: JSON.parse(index.actor) });
    }
  }
  return {
    head,
    rows: rows.sort((a, b) => a.sequence - b.sequence),
    gaps: [...(await files.catalog()).gaps, ...head.gaps, ...openGapsOf(head)],
    refused: (await lettersIn(store))
      .filter(({ key }) => key === cluster)
      .flatMap(({ valueBase64 }) => decodeMessage(Buffer.from(valueBase64, "base64"))),
    held: (await heldBatches(store, cluster)).length,
  };
}

async function lettersIn(store: BlobStore): Promise<{ key: string; reason: string; valueBase64: string }[]> {
  const letters = [];
  for await (const { key } of store.list(DEAD_LETTERS))
    letters.push(JSON.parse(Buffer.from((await store.get(key))!.bytes).toString()));
  return letters;
}
