/** Mark and sweep. The time between the two is the grace that a running query has to finish. */
import { readCatalog, tablesOfCatalog } from "../catalog.ts";
import { type EditableHead, tablesOfHead } from "../head.ts";
import { numberOfKey, DRAFT_FOLDERS, draftPrefix, lastSequenceOfSealed, sealedPrefix } from "../keys.ts";
import { CONCURRENCY } from "../reader.ts";
import type { Transaction } from "../transaction.ts";
import { MINUTE } from "@spoor/core/general/clock";
import pMap from "p-map";

export const GRACE_MS = 15 * MINUTE;

type Mark = NonNullable<EditableHead["mark"]>;

/** `counter` is that of the commit that the draft is, or is about to become. */
export function markOf({ head, clock }: Transaction, counter: number): Mark {
  const keys = tablesOfHead(head).map(({ key }) => key);
  return { at: clock.now(), counter, keys, catalog: head.catalog };
}

/** Deletes what was already out of use at the mark, and marks again if there is newer garbage. */
export async function sweep(transaction: Transaction, mark: Mark): Promise<void> {
  const { head, store } = transaction;
  const isGarbageNow = await garbageTest(transaction, markOf(transaction, Infinity));
  const wasGarbage = await garbageTest(transaction, mark);
  const garbage: string[] = [];
  for (const prefix of [
    ...DRAFT_FOLDERS.map((folder) => draftPrefix(folder, head.cluster)),
    sealedPrefix(head.cluster),
  ]) {
    for await (const { key } of store.list(prefix)) if (isGarbageNow(key)) garbage.push(key);
  }
  const due = garbage.filter(wasGarbage);
  await pMap(due, (key) => store.delete(key), { concurrency: CONCURRENCY });
  head.mark = due.length < garbage.length ? markOf(transaction, head.counter) : undefined;
}

async function garbageTest({ store }: Transaction, mark: Mark): Promise<(key: string) => boolean> {
  const catalog = await readCatalog(store, mark.catalog);
  const used = new Set([...mark.keys, mark.catalog?.key, ...tablesOfCatalog(catalog).map(({ key }) => key)]);
  const expired = catalog.expired?.sequence ?? 0;
  // A file with a name that Spoor does not give is left alone.
  return (key) =>
    !used.has(key) &&
    (key.startsWith("changes/")
      ? (lastSequenceOfSealed(key) ?? Number.NaN) <= expired
      : (numberOfKey(key) ?? Number.NaN) <= mark.counter);
}
