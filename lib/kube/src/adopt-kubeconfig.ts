import { KubeConfig } from "@kubernetes/client-node/dist/config.js";

/** A `KubeConfig` from any version of @kubernetes/client-node. */
export interface KubeConfigLike {
  clusters: readonly object[];
  users: readonly object[];
  contexts: readonly object[];
  currentContext: string;
}

/** Takes only the data, since the methods of another copy of the library may differ from ours. */
export function adoptKubeConfig({ clusters, users, contexts, currentContext }: KubeConfigLike): KubeConfig {
  const config = new KubeConfig();
  config.loadFromOptions({ clusters, users, contexts, currentContext });
  return config;
}
