import type { Resource } from "@spoor/core/objects/resource";
import type { Snapshot } from "@spoor/core/objects/snapshot";

/** One type, in one namespace or in all. */
export interface Scope {
  resource: Resource;
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
  /** Asks for nothing but each object's metadata. */
  metadataOnly?: boolean;
}

export interface Discovery {
  /** Every type that can be listed and watched, once, in its preferred version. */
  resources: Resource[];
  /** Groups whose server did not answer. Their types are unknown, not gone. */
  staleGroups: string[];
}

export interface Probe {
  rv: string;
  /** The uid of `kube-system`, where it is readable. */
  clusterUid?: string;
}

export interface Item {
  /** See `keyOf`. */
  key: string;
  rv: string;
  snapshot: Snapshot;
}

export interface PageRequest {
  limit: number;
  /** The `next` of the page before. */
  after?: string;
  /** Lists the state at this past version. */
  at?: string;
}

export interface Page {
  rv: string;
  items: Item[];
  /** Absent on the last page. */
  next?: string;
}

export type WatchEvent =
  | (Item & { type: "ADDED" | "MODIFIED" | "DELETED" })
  | { type: "BOOKMARK"; rv: string };

/** All that following a cluster needs from it. A refusal is an `ApiError`; see `recoveryOf`. */
export interface ClusterApi {
  discover(signal: AbortSignal): Promise<Discovery>;
  /** The API server's time, rounded down to the second, if it tells. */
  time(signal: AbortSignal): Promise<number | undefined>;
  /** A consistent read, which gives the version that the cluster has reached. */
  probe(scope: Scope, signal: AbortSignal): Promise<Probe>;
  list(scope: Scope, page: PageRequest, signal: AbortSignal): Promise<Page>;
  /**
   * Resolves once the watch is open. It gives the events after `from`, in the batches in which they arrive,
   * reads no further than it is asked to, and ends after some minutes.
   */
  watch(scope: Scope, from: string, signal: AbortSignal): Promise<AsyncIterable<WatchEvent[]>>;
}

/** The names of a CRD and of the type that it defines are the same. */
export const DEFINITIONS: Resource = {
  group: "apiextensions.k8s.io",
  version: "v1",
  plural: "customresourcedefinitions",
  singular: "customresourcedefinition",
  kind: "CustomResourceDefinition",
  namespaced: false,
  shortNames: ["crd", "crds"],
  categories: ["api-extensions"],
};
