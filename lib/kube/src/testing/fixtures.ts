import type { Clock } from "@spoor/core/general/clock";
import type { Resource } from "@spoor/core/objects/resource";
import type { Item } from "../cluster-api.ts";
import { readItem } from "../read-item.ts";

export const CONFIG_MAPS: Resource = {
  group: "",
  version: "v1",
  plural: "configmaps",
  singular: "configmap",
  kind: "ConfigMap",
  namespaced: true,
  shortNames: ["cm"],
  categories: [],
};

/** `key` is `namespace/name`. */
export function itemOf(key: string, version: number, value = ""): Item {
  const [namespace, name] = key.split("/");
  const metadata = { name, namespace, resourceVersion: String(version) };
  return readItem(JSON.stringify({ metadata, data: { value } }), CONFIG_MAPS);
}

/** Its time passes only while someone sleeps, and takes no real time. */
export function createInstantClock(): Clock {
  let now = 0;
  return { now: () => now, monotonic: () => now, random: () => 0.5, sleep: async (ms) => void (now += ms) };
}

export async function collect<T>(source: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = [];
  for await (const one of source) all.push(one);
  return all;
}
