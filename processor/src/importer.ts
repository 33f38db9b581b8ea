import { tablesOfCatalog } from "@spoor/archive/catalog";
import { tablesOfHead } from "@spoor/archive/head";
import { isKind, SpoorError } from "@spoor/core/general/errors";
import type { ClusterRecord } from "@spoor/core/changes/record";
import type { Recorder } from "./recorder.ts";
import { recorderLoader, type RecordingOptions } from "./recorders.ts";
import { hasUnsealedEvidence } from "./upkeep/evidence.ts";
import { keepUp, type UpkeepOptions } from "./upkeep/upkeep.ts";

export interface Importer {
  /** The records must be redacted already. */
  add(items: Iterable<{ cluster: string; record: ClusterRecord }>): Promise<void>;
  /** Commits and seals what was added, and gives the number of new changes in each cluster. */
  finish(): Promise<Map<string, number>>;
}

// The more of an object's revisions share a file, the smaller it is.
const MAX_PENDING_BYTES = 192 << 20;

/** The processor's step without a bus before it, so that each object is parsed only once. */
export function createImporter(options: RecordingOptions): Importer {
  const written = new Map<string, Set<string>>();
  const writtenFor = (cluster: string): Set<string> =>
    written.get(cluster) ?? written.set(cluster, new Set()).get(cluster)!;
  const load = recorderLoader(options, (cluster, key) => writtenFor(cluster).add(key));
  const recorders = new Map<string, Recorder>();
  const changes = new Map<string, number>();
  let pendingBytes = 0;

  async function commit(seal: UpkeepOptions["seal"]): Promise<void> {
    for (const [cluster, recorder] of recorders) {
      try {
        await recorder.commit();
        if (changes.get(cluster) || hasUnsealedEvidence(recorder.writer.head))
          await keepUp(recorder, { seal });
      } catch (error) {
        if (!isKind(error, "conflict")) throw error;
        const hint =
          "Stop what is recording that cluster, or use another --cluster. Importing again doubles nothing.";
        throw new SpoorError("conflict", error.message, { hint });
      }
      await removeOwnGarbage(recorder, writtenFor(cluster));
    }
    pendingBytes = 0;
  }

  return {
    async add(items) {
      for (const { cluster, record } of items) {
        let recorder = recorders.get(cluster);
        if (!recorder) recorders.set(cluster, (recorder = await load(cluster)));
        const before = recorder.pendingBytes;
        changes.set(cluster, (changes.get(cluster) ?? 0) + recorder.apply(record));
        pendingBytes += recorder.pendingBytes - before;
      }
      if (pendingBytes > MAX_PENDING_BYTES) await commit("when full");
    },
    async finish() {
      await commit("now");
      return changes;
    },
  };
}

/** No processor may ever come to sweep, so there is no grace. A reader that misses a file reads the head again. */
async function removeOwnGarbage({ writer }: Recorder, written: Set<string>): Promise<void> {
  const { head, store } = writer;
  const used = new Set(
    [head.catalog, ...tablesOfHead(head), ...tablesOfCatalog(await writer.catalog())].map(
      (file) => file?.key,
    ),
  );
  for (const key of written) {
    if (used.has(key)) continue;
    await store.delete(key);
    written.delete(key);
  }
}
