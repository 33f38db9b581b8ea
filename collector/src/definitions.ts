import type { Clock } from "@spoor/core/general/clock";
import { type ClusterApi, DEFINITIONS, type Probe } from "@spoor/kube/cluster-api";
import { follow } from "@spoor/kube/follow";

const SCOPE = { resource: DEFINITIONS, metadataOnly: true };

/** Names each CRD, and again whenever it changes. Without the right to watch them, it stays silent. */
export async function watchDefinitions(
  api: ClusterApi,
  options: { clock: Clock; signal: AbortSignal },
  onDefinition: (type: string) => void,
): Promise<void> {
  for await (const step of follow(api, SCOPE, options)) {
    const items = step.step === "page" ? step.items : step.step === "events" ? step.events : [];
    for (const item of items) if ("key" in item) onDefinition(item.key.slice("/".length));
  }
}

/**
 * Gives a version at which the type's CRD, and so all of its objects, did not exist. A 404 is no proof of
 * that, and nor is discovery: both happen while an API server starts, and when a version stops being served.
 */
export async function confirmGone(
  api: ClusterApi,
  type: string,
  signal: AbortSignal,
): Promise<Probe | undefined> {
  const scope = { ...SCOPE, fieldSelector: `metadata.name=${type}` };
  try {
    const { clusterUid } = await api.probe(scope, signal);
    const { rv, items, next } = await api.list(scope, { limit: 1 }, signal);
    return items.length === 0 && next === undefined ? { rv, clusterUid } : undefined;
  } catch {
    // Not confirmed. The scope is reported as failing, and asks again.
    return undefined;
  }
}
