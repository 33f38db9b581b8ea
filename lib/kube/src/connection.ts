import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { type Clock, systemClock } from "@spoor/core/general/clock";
import { createKubeClient, type KubeClient } from "./client.ts";
import type { ClusterApi } from "./cluster-api.ts";
import { createClusterApi } from "./http-cluster-api.ts";

/** What the live tools need of one cluster. */
export interface Connection {
  client: KubeClient;
  api: ClusterApi;
  clock: Clock;
  /** The namespace of a request that names none. */
  namespace: string;
}

export function openConnection(config: KubeConfig, context?: string, clock: Clock = systemClock): Connection {
  const client = createKubeClient(config, context, clock);
  return { client, api: createClusterApi(client, clock), clock, namespace: client.namespace || "default" };
}
