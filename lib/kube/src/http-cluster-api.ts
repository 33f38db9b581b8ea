import { type Clock, MINUTE, SECOND, systemClock } from "@spoor/core/general/clock";
import type { Resource } from "@spoor/core/objects/resource";
import { recoveryOf } from "./api-error.ts";
import { jsonOf, type KubeClient, type KubeRequest } from "./client.ts";
import type { ClusterApi, Scope } from "./cluster-api.ts";
import { createDiscoverer } from "./discovery.ts";
import { readEvents } from "./read-events.ts";
import { readPage } from "./read-page.ts";

/** Watches last between this and twice as long, so that they do not all reconnect together. */
const WATCH_MS = 4 * MINUTE;
/** A healthy server sends a bookmark every minute, or at least ends the watch on time. */
const IDLE_GRACE_MS = 30 * SECOND;
const FORBIDDEN_UID_MS = 10 * MINUTE;

/** The path of a type, or of one object. */
export function pathOf(
  { group, version, plural, namespaced }: Pick<Resource, "group" | "version" | "plural" | "namespaced">,
  namespace?: string,
  name?: string,
): string {
  const parts = [
    ...(group ? ["apis", group] : ["api"]),
    version,
    ...(namespaced && namespace !== undefined ? ["namespaces", namespace] : []),
    plural,
    ...(name === undefined ? [] : [name]),
  ];
  return `/${parts.map(encodeURIComponent).join("/")}`;
}

export function createClusterApi(client: KubeClient, clock: Clock = systemClock): ClusterApi {
  let pendingUid: Promise<string | undefined> | undefined;
  let uidForbiddenUntil = -Infinity;

  /** Shared by the probes that run at once, so it takes no signal of theirs. */
  async function readClusterUid(): Promise<string | undefined> {
    if (clock.monotonic() < uidForbiddenUntil) return undefined;
    try {
      const response = await client.request({
        path: "/api/v1/namespaces/kube-system",
        timeoutMs: 10 * SECOND,
      });
      return (jsonOf(response) as { metadata?: { uid?: string } }).metadata?.uid;
    } catch (error) {
      const recovery = recoveryOf(error);
      if (recovery === "retry") throw error;
      if (recovery === "await-rights") uidForbiddenUntil = clock.monotonic() + FORBIDDEN_UID_MS;
      return undefined;
    }
  }

  const list: ClusterApi["list"] = async (scope, { limit, after, at }, signal) => {
    const start = after
      ? { continue: after }
      : at
        ? { resourceVersion: at, resourceVersionMatch: "Exact" }
        : {};
    const response = await client.request(requestFor(scope, "List", { limit, ...start }, signal));
    return readPage(response.body, scope.resource);
  };

  return {
    discover: createDiscoverer(client),
    async time(signal) {
      try {
        const { headers } = await client.request({ path: "/version", timeoutMs: 10 * SECOND, signal });
        return Date.parse(headers.date ?? "") || undefined;
      } catch (error) {
        if (recoveryOf(error) === "retry") throw error;
        return undefined;
      }
    },
    list,
    async probe(scope, signal) {
      // With a label selector, the server might read every object to find one.
      const { rv } = await list(
        { ...scope, labelSelector: undefined, metadataOnly: true },
        { limit: 1 },
        signal,
      );
      pendingUid ??= readClusterUid().finally(() => (pendingUid = undefined));
      return { rv, clusterUid: await pendingUid };
    },
    async watch(scope, from, signal) {
      const timeoutSeconds = Math.round((WATCH_MS * (1 + clock.random())) / SECOND);
      const query = { watch: true, resourceVersion: from, allowWatchBookmarks: true, timeoutSeconds };
      const idleMs = timeoutSeconds * SECOND + IDLE_GRACE_MS;
      return readEvents(await client.stream(requestFor(scope, "", query, signal), idleMs), scope.resource);
    },
  };
}

function requestFor(
  scope: Scope,
  form: "List" | "",
  query: KubeRequest["query"],
  signal: AbortSignal,
): KubeRequest {
  const { resource, namespace, labelSelector, fieldSelector, metadataOnly } = scope;
  const accept = `application/json;as=PartialObjectMetadata${form};g=meta.k8s.io;v=v1,application/json`;
  return {
    path: pathOf(resource, namespace),
    query: { labelSelector, fieldSelector, ...query },
    headers: metadataOnly ? { accept } : {},
    signal,
  };
}
