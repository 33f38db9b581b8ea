/** Running Pods of 7 KB in 20 namespaces, and a stream of small updates to a tenth of them. */
import { setTimeout as delay } from "node:timers/promises";
import type { Cluster } from "@spoor/e2e/servers/kubernetes";
import pMap from "p-map";
import pod from "./pod.json" with { type: "json" };

export const PODS = Number(process.env.BENCH_PODS ?? 20_000);
export const BUSY_PODS = PODS / 10;
export const UPDATES = 3 * BUSY_PODS;

const NAMESPACES = Array.from({ length: 20 }, (_, i) => `team-${i}`);
/** They hold the Pods that are updated, and no others. */
export const BUSY_NAMESPACES = NAMESPACES.slice(0, 2);
/** At most a hundred a second, so that each event is a wake-up of its own, as in a real cluster. */
const UPDATE_GAP_MS = 10;

function pathOf(index: number): string {
  return `/api/v1/namespaces/${NAMESPACES[Math.floor((index * NAMESPACES.length) / PODS)]}/pods`;
}

/** Gives the size of their JSON, in bytes. */
export async function createPods(cluster: Cluster): Promise<number> {
  for (const name of NAMESPACES)
    await cluster.request("POST", "/api/v1/namespaces", { body: { metadata: { name } } });
  let bytes = 0;
  async function create(index: number): Promise<void> {
    const metadata = { name: `web-${index}`, labels: { app: "web" } };
    const created = await cluster.request("POST", pathOf(index), { body: { metadata, spec: pod.spec } });
    const running: unknown = await cluster.request("PUT", `${pathOf(index)}/${metadata.name}/status`, {
      body: { ...created, status: pod.status },
    });
    bytes += JSON.stringify(running).length;
  }
  await pMap(Array(PODS).keys(), create, { concurrency: 16 });
  return bytes;
}

export async function updatePods(cluster: Cluster): Promise<void> {
  for (let i = 0; i < UPDATES; i++) {
    const index = i % BUSY_PODS;
    const body = { metadata: { annotations: { touched: String(Date.now()) } } };
    await Promise.all([
      cluster.request("PATCH", `${pathOf(index)}/web-${index}`, { body }),
      delay(UPDATE_GAP_MS),
    ]);
  }
}
