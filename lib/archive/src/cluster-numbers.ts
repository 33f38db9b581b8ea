/** Each cluster has a small number that no other has had. A stream's position uses it, where names would not fit. */
import type { BlobStore } from "./store/blob-store.ts";

export const CLUSTER_NUMBERS = "clusters/";

/** A claim is never deleted, so no number is given twice. One whose commit then fails just stays unused. */
export async function claimNumber(store: BlobStore, cluster: string): Promise<number> {
  let number = 0;
  for await (const { key } of store.list(CLUSTER_NUMBERS))
    number = Math.max(number, Number.parseInt(key.slice(CLUSTER_NUMBERS.length)) || 0);
  const claim = Buffer.from(JSON.stringify({ cluster }));
  do number += 1;
  while (!(await store.create(`${CLUSTER_NUMBERS}${number}.json`, claim)));
  return number;
}
