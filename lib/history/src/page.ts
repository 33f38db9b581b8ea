import { stringifyJson } from "@spoor/core/general/json";

// A reply from AWS Lambda may have 6 MB, in which the body is itself escaped as JSON.
const MAX_PAGE_BYTES = 3 << 20;

// Enough to hide a bucket's latency, and few enough that large objects do not pile up.
const AT_ONCE = 8;

/** Makes items from sources, in order, until the page is full. It always takes the first. */
export async function fillPage<Source, Item>(
  sources: readonly Source[],
  limit: number,
  make: (source: Source) => Promise<Item | undefined>,
): Promise<{ items: Item[]; used: number }> {
  const items: Item[] = [];
  let bytes = 0;
  let used = 0;
  while (used < sources.length) {
    for (const item of await Promise.all(
      sources.slice(used, used + Math.min(AT_ONCE, limit - items.length)).map(make),
    )) {
      bytes += item === undefined ? 0 : Buffer.byteLength(stringifyJson(item));
      if (bytes > MAX_PAGE_BYTES && items.length > 0) return { items, used };
      if (item !== undefined) items.push(item);
      used += 1;
    }
    if (items.length === limit) break;
  }
  return { items, used };
}
