/**
 * Many clusters with many sealed days, each of a few hundred of the generator's changes. The manifests list every
 * day, but of most clusters only the last few are stored. A question that read any other would fail.
 */
import { writeCatalog } from "@spoor/archive/catalog";
import { byObject, CHANGE_SCHEMA, type ChangeRow, extentOf, rowsOf } from "@spoor/archive/change-table";
import { emptyHead, type Head } from "@spoor/archive/head";
import { draftKey, headKey, sealedKey } from "@spoor/archive/keys";
import { writeTable } from "@spoor/archive/parquet/write-table";
import { ArchiveReader } from "@spoor/archive/reader";
import { type BlobStore, CONCURRENCY } from "@spoor/archive/store/blob-store";
import { describeFile, type StoredFile, type TableFile } from "@spoor/archive/stored-file";
import { SEALED } from "@spoor/archive/upkeep/seal";
import { DAY, isoTime } from "@spoor/core/general/clock";
import { BUILT_IN_RESOURCES } from "@spoor/core/objects/kinds";
import { typeOf } from "@spoor/core/objects/resource";
import pMap from "p-map";

export const LAST_DAY = "2026-12-01";
const ROWS_A_DAY = 200;
const STORED_DAYS = 2;
/** All of this one's days are stored. */
export const WHOLE_CLUSTER = "cluster-1";

/** Gives one object of `WHOLE_CLUSTER`, the one that changes most. */
export async function writeYear(
  source: BlobStore,
  target: BlobStore,
  { clusters, days }: { clusters: number; days: number },
): Promise<{ namespace: string; kind: string; name: string }> {
  const sample = await sampleOf(source);
  async function put(key: string, bytes: Uint8Array): Promise<StoredFile> {
    await target.create(key, bytes);
    return describeFile(key, bytes);
  }

  async function writeCluster(number: number): Promise<void> {
    const cluster = `cluster-${number}`;
    const sealed: TableFile[] = [];
    for (let day = 0; day < days; day++) {
      const start = Date.parse(LAST_DAY) - (days - 1 - day) * DAY;
      // No two clusters change in the same millisecond.
      const offsetMs = (number * 7919) % (DAY / ROWS_A_DAY);
      const timeOf = (i: number): number => start + offsetMs + (i * DAY) / ROWS_A_DAY;
      const placeOf = (i: number): Pick<ChangeRow, "sequence" | "time" | "notBefore"> => ({
        sequence: day * ROWS_A_DAY + i + 1,
        time: timeOf(i),
        notBefore: 0,
      });
      const extent = { ...extentOf([placeOf(0), placeOf(sample.length - 1)]), rows: sample.length };
      const key = sealedKey(cluster, isoTime(start).slice(0, LAST_DAY.length), extent);
      const rows = (): ChangeRow[] =>
        sample.map((row, i) => ({ ...row, ...placeOf(i), previous: 0, cause: "" })).sort(byObject);
      const isStored = cluster === WHOLE_CLUSTER || day >= days - STORED_DAYS;
      const file = isStored
        ? await put(key, await writeTable(CHANGE_SCHEMA, rows(), SEALED))
        : describeFile(key, Buffer.from(key));
      sealed.push({ ...file, ...extent });
    }
    const catalog = await writeCatalog({ sealed, checkpoints: [], gaps: [] }, (bytes) =>
      put(draftKey("catalogs", cluster, 1), bytes),
    );
    const head = { ...recordedHead(cluster, sealed.at(-1)!), number, catalog };
    await put(headKey(cluster), Buffer.from(JSON.stringify(head)));
  }
  await pMap(Array.from({ length: clusters }).keys(), (i) => writeCluster(i + 1), {
    concurrency: CONCURRENCY,
  });
  const { namespace, kind, name } = sample[0]!;
  return { namespace, kind, name };
}

/** The updates of one file's busiest object, and then of its neighbours. */
async function sampleOf(source: BlobStore): Promise<ChangeRow[]> {
  const reader = new ArchiveReader(source);
  const [head] = await reader.heads();
  const { sealed } = await reader.catalog(head!);
  const updates = [...rowsOf([await reader.table(CHANGE_SCHEMA, sealed[1]!)])].filter(
    ({ index }) => index.type === "update",
  );
  const counts = new Map<string, number>();
  for (const { index } of updates)
    if (index.kind === "Deployment") counts.set(index.uid, (counts.get(index.uid) ?? 0) + 1);
  const [busiest] = [...counts].sort(([, a], [, b]) => b - a)[0]!;
  const own = updates.filter(({ index }) => index.uid === busiest).slice(0, ROWS_A_DAY / 8);
  const others = updates.filter((row, i) => row.index.uid !== busiest && i % 10 === 0);
  return pMap([...own, ...others].slice(0, ROWS_A_DAY), async ({ index, group, row }) => ({
    ...index,
    fields: (await group.readBody("fields", row)).toString(),
    object: (await group.readBody("object", row)).toString(),
  }));
}

/** As large as a collector makes it, with every built-in type. */
function recordedHead(cluster: string, { last: sequence, maxTime: time }: TableFile): Head {
  const span = {
    from: "",
    to: null,
    seen: "123456789",
    complete: "123456789",
    completeAt: time,
    listedAt: 1,
  };
  const types = BUILT_IN_RESOURCES.map(
    (resource) =>
      [typeOf(resource), { resource, spans: [span], highAt: time, resetAt: 0, resetSequence: 0 }] as const,
  );
  return {
    ...emptyHead(cluster),
    counter: 1,
    sequence,
    asOf: time,
    types: Object.fromEntries(types),
    report: { time, watching: types.map(([type]) => ({ type })), troubles: [] },
  };
}
