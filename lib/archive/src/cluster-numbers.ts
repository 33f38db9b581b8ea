/** Each cluster has a small number that no other has had. A stream's position uses it, where names would not fit. */
import pMap from "p-map";
import * as z from "zod";
import { orDamage } from "./repair/damage.ts";
import { type BlobStore, CONCURRENCY } from "./store/blob-store.ts";
import { parseStoredJson } from "./stored-file.ts";

const CLUSTER_NUMBERS = "clusters/";
const claimSchema = z.object({ cluster: z.string() });

/** A claim is never deleted, so no number is given twice. One whose commit then fails just stays unused. */
export async function claimNumber(store: BlobStore, cluster: string): Promise<number> {
  let number = 0;
  for await (const { key } of store.list(CLUSTER_NUMBERS)) number = Math.max(number, numberOfClaim(key));
  const claim = Buffer.from(JSON.stringify({ cluster }));
  do number += 1;
  while (!(await store.create(`${CLUSTER_NUMBERS}${number}.json`, claim)));
  return number;
}

/** The clusters that have claimed any number but these. */
export async function claimantsBesides(
  store: BlobStore,
  numbers: ReadonlySet<number | undefined>,
): Promise<string[]> {
  const keys: string[] = [];
  for await (const { key } of store.list(CLUSTER_NUMBERS))
    if (!numbers.has(numberOfClaim(key))) keys.push(key);
  async function claimantOf(key: string): Promise<string[]> {
    const blob = await store.get(key);
    // Only the name of its key matters to a writer, so a claim that is damaged must stop no reader.
    const claim = blob && (await orDamage(async () => parseStoredJson(key, blob.bytes, claimSchema)));
    return claim && "cluster" in claim ? [claim.cluster] : [];
  }
  return (await pMap(keys, claimantOf, { concurrency: CONCURRENCY })).flat();
}

function numberOfClaim(key: string): number {
  return Number.parseInt(key.slice(CLUSTER_NUMBERS.length)) || 0;
}
