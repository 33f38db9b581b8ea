import type { Clock } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import { compareKeys, keyAfter, type KeyRange, rangeOfNamespace } from "@spoor/core/changes/key-range";
import type { ClusterApi, Item, Scope } from "./cluster-api.ts";

/** The server limits a page by count, so the count follows the size of the objects seen so far. */
const PAGE_BYTES = 512 * 1024;
const FIRST_LIMIT = 50;
const MIN_LIMIT = 10;
const MAX_LIMIT = 500;

/** All that `range` held at `rv`. */
export interface RangePage {
  range: KeyRange;
  rv: string;
  items: Item[];
  last: boolean;
  opened: number;
  time: number;
}

/** An aggregated API paged out of key order. Such a list can only be read whole. */
export class UnorderedListError extends SpoorError {
  constructor() {
    super("unavailable", "the list's pages are not in key order");
  }
}

/** Lists a scope, now or `at` a past version, in pages whose ranges tile it. */
export async function* listPages(
  api: ClusterApi,
  scope: Scope,
  options: { at?: string; whole?: boolean; clock: Clock; signal: AbortSignal },
): AsyncGenerator<RangePage> {
  const { at, clock, signal } = options;
  const end = rangeOfNamespace(scope.namespace).to;
  // Later pages show the first one's state, so they are as old as its request.
  const opened = clock.now();
  let { from } = rangeOfNamespace(scope.namespace);
  let whole = options.whole ?? false;
  let held: Item[] = [];
  let limit = FIRST_LIMIT;
  let after: string | undefined;
  let rv: string | undefined;
  do {
    const page = await api.list(scope, { limit, after, at }, signal);
    rv ??= page.rv;
    after = page.next;
    limit = limitAfter(page.items) ?? limit;
    whole ||= page.items.some((item, index) => index > 0 && byKey(page.items[index - 1]!, item) > 0);
    held = held.concat(page.items);
    if (after !== undefined && (whole || held.length === 0)) continue;
    if (whole) held.sort(byKey);
    if (held[0] && compareKeys(held[0].key, from) < 0) throw new UnorderedListError();

    const time = clock.now();
    const parts = splitBySize(held);
    held = [];
    for (const items of parts) {
      const last = after === undefined && items === parts.at(-1);
      const to = last ? end : keyAfter(items.at(-1)!.key);
      yield { range: { from, to }, rv, items, last, opened, time };
      from = to ?? from;
    }
  } while (after !== undefined);
}

function byKey(a: Item, b: Item): number {
  return compareKeys(a.key, b.key);
}

function limitAfter(items: Item[]): number | undefined {
  if (items.length === 0) return undefined;
  const average = items.reduce((sum, item) => sum + item.snapshot.text.length, 0) / items.length;
  return Math.min(MAX_LIMIT, Math.max(MIN_LIMIT, Math.floor((0.9 * PAGE_BYTES) / average)));
}

/** Gives at least one part. Only a single object makes one larger than a page. */
function splitBySize(items: Item[]): Item[][] {
  const parts: Item[][] = [[]];
  let bytes = 0;
  for (const item of items) {
    const size = item.snapshot.text.length;
    if (bytes > 0 && bytes + size > PAGE_BYTES) {
      parts.push([]);
      bytes = 0;
    }
    parts.at(-1)!.push(item);
    bytes += size;
  }
  return parts;
}
