import type { ClusterHistory } from "./cluster-history.ts";
import { decodeCursor, encodeCursor } from "./cursor.ts";
import { fillPage } from "./page.ts";

export interface Paging {
  limit?: number | undefined;
  cursor?: string | undefined;
}

const DEFAULT_LIMIT = 200;

// The work budget: an object may be read and compared, and then give no item.
const MAX_EXAMINED = 5000;
const MAX_CLUSTERS = 50;

/**
 * Pages through objects in order of cluster and identity. `sourcesOf` must give them in order of identity. `itemOf` may
 * run ahead of the page's end, so `onExamined` is told which sources the page stands for, with or without an item.
 */
export async function pageOfObjects<Source, Item>(
  histories: ClusterHistory[],
  { limit = DEFAULT_LIMIT, cursor }: Paging,
  sourcesOf: (history: ClusterHistory) => Promise<Iterable<[identity: string, Source]>>,
  itemOf: (source: Source) => Promise<Item | undefined>,
  onExamined?: (source: Source) => void,
): Promise<{ items: Item[]; next: string | null }> {
  const [cluster, identity] = decodeCursor(cursor, ["string", "string"]) ?? ["", ""];
  const left = histories.filter((history) => history.cluster >= cluster);
  const sources: { place: [cluster: string, identity: string]; source: Source }[] = [];
  let visited = 0;
  for (const history of left) {
    if (visited === MAX_CLUSTERS || sources.length >= limit) break;
    visited += 1;
    for (const [key, source] of await sourcesOf(history)) {
      if (history.cluster > cluster || key >= identity)
        sources.push({ place: [history.cluster, key], source });
    }
  }
  const { items, used } = await fillPage(sources.slice(0, MAX_EXAMINED), limit, ({ source }) =>
    itemOf(source),
  );
  for (const { source } of sources.slice(0, used)) onExamined?.(source);
  const nextCluster = left[visited]?.cluster;
  const next = sources[used]?.place ?? (nextCluster === undefined ? undefined : [nextCluster, ""]);
  return { items, next: next ? encodeCursor(...next) : null };
}
