/** The collectors of `spoor up`. */
import { join } from "node:path";
import { headKey } from "@spoor/archive/keys";
import type { BlobStore } from "@spoor/archive/store/blob-store";
import { PRIVATE_FOLDER } from "@spoor/archive/store/directory-writer";
import { encodeSegment } from "@spoor/archive/store/key-segment";
import type { Collector } from "@spoor/collector/collector";
import type { CursorStore } from "@spoor/collector/cursors/cursor";
import { fileCursors } from "@spoor/collector/cursors/file";
import { SECOND, systemClock } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import { stateFolder } from "./state-folder.ts";

const RETRY_MS = 30 * SECOND;

/** A cursor says what one archive holds, so it lives with the archive, and counts for nothing if the head is gone. */
export function cursorsFor(store: BlobStore, cluster: string): CursorStore {
  const folder = store.location.startsWith("s3://")
    ? join(stateFolder(), "cursors", encodeSegment(store.location))
    : join(store.location, PRIVATE_FOLDER, "cursors");
  const file = fileCursors(join(folder, `${encodeSegment(cluster)}.json`));
  return {
    save: (cursor) => file.save(cursor),
    load: async () => ((await store.get(headKey(cluster))) ? file.load() : undefined),
  };
}

/** One collector for each cluster. A cluster that is down at the start holds up no other, unless all are down. */
export class LocalCollectors {
  readonly running = new Map<string, Collector>();
  readonly #open: (cluster: string) => Promise<Collector>;
  readonly #clusters: string[];
  readonly #logger: Logger;
  readonly #failing = new Set<string>();

  constructor(clusters: string[], open: (cluster: string) => Promise<Collector>, logger: Logger) {
    this.#clusters = clusters;
    this.#open = open;
    this.#logger = logger;
  }

  /** The clusters whose first lists are not yet searchable. */
  get starting(): string[] {
    return this.#clusters.filter(
      (cluster) => !this.#failing.has(cluster) && !this.running.get(cluster)?.status().ready,
    );
  }

  /** One task for each cluster. */
  async run(cluster: string, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const collector = await this.#open(cluster);
        this.running.set(cluster, collector);
        await collector.run(signal);
      } catch (error) {
        if (!(error instanceof SpoorError) || error.kind === "invalid") throw error;
        const isNews = !this.#failing.has(cluster);
        this.#failing.add(cluster);
        const isAlive = (other: string): boolean =>
          !this.#failing.has(other) || Boolean(this.running.get(other)?.status().ready);
        if (!this.#clusters.some(isAlive)) throw error;
        if (isNews)
          this.#logger.error(
            { cluster, error: error.message, hint: error.hint },
            "cannot start recording; retrying",
          );
        await systemClock.sleep(RETRY_MS, signal);
      }
    }
  }
}
