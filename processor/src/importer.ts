import { hasUnsealedEvidence } from "@spoor/archive/upkeep/evidence";
import type { UpkeepOptions } from "@spoor/archive/upkeep/upkeep";
import { isKind, SpoorError } from "@spoor/core/general/errors";
import type { ClusterRecord } from "@spoor/core/changes/record";
import type { ClusterProcessor } from "./cluster-processor.ts";
import { clusterLoader, type RecordingOptions } from "./load-cluster.ts";
import { PendingBodies } from "./pending-bodies.ts";

export interface Importer {
  /** The records must be redacted already. */
  add(items: Iterable<{ cluster: string; record: ClusterRecord }>): Promise<void>;
  /** Commits and seals what was added, and gives the number of new changes in each cluster. */
  finish(): Promise<Map<string, number>>;
}

// The more of an object's revisions share a file, the smaller it is. With this much, a process stays within 512 MiB.
const MAX_PENDING_BYTES = 80 << 20;

/** The processor's step without a bus before it, so that each object is parsed only once. */
export function createImporter(options: RecordingOptions & { maxPendingBytes?: number }): Importer {
  const { maxPendingBytes = MAX_PENDING_BYTES } = options;
  const pendingBodies = new PendingBodies(maxPendingBytes);
  const written = new Map<string, Set<string>>();
  const writtenFor = (cluster: string): Set<string> =>
    written.get(cluster) ?? written.set(cluster, new Set()).get(cluster)!;
  const load = clusterLoader(options, {
    onPut: (cluster, key) => writtenFor(cluster).add(key),
    pendingBodies,
  });
  const processors = new Map<string, ClusterProcessor>();
  const changes = new Map<string, number>();
  let pendingBytes = 0;

  async function commit(seal: UpkeepOptions["seal"]): Promise<void> {
    for (const [cluster, processor] of processors) {
      try {
        await processor.commit();
        if (changes.get(cluster) || hasUnsealedEvidence(processor.writer.head))
          await processor.upkeep({ seal });
      } catch (error) {
        if (!isKind(error, "conflict")) throw error;
        const hint =
          "Stop what is recording that cluster, or use another --cluster. Importing again doubles nothing.";
        throw new SpoorError("conflict", error.message, { hint });
      }
      // No processor may ever come to sweep, so there is no grace. A reader that misses a file reads the head again.
      const own = writtenFor(cluster);
      for (const key of await processor.writer.deleteUnused(own)) own.delete(key);
    }
    pendingBytes = 0;
    pendingBodies.clear();
  }

  return {
    async add(items) {
      for (const { cluster, record } of items) {
        let processor = processors.get(cluster);
        if (!processor) processors.set(cluster, (processor = await load(cluster)));
        const before = { bytes: processor.pendingBytes, sequence: processor.sequence };
        processor.apply(record);
        changes.set(cluster, (changes.get(cluster) ?? 0) + processor.sequence - before.sequence);
        pendingBytes += processor.pendingBytes - before.bytes;
      }
      if (pendingBytes > maxPendingBytes) await commit("when full");
    },
    async finish() {
      await commit("when full");
      // Sealing needs memory of its own.
      pendingBodies.release();
      await commit("now");
      return changes;
    },
  };
}
