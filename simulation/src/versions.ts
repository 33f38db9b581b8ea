import { apiVersionOf } from "@spoor/core/objects/resource";
import { Snapshot } from "@spoor/core/objects/snapshot";
import type { ClusterApi, Scope, WatchEvent } from "@spoor/kube/cluster-api";

/** Serves each object in the version that was asked for. The conversion to any but `v1` adds a field. */
export function withConversion(api: ClusterApi): ClusterApi {
  async function* convertEvents(
    batches: AsyncIterable<WatchEvent[]>,
    scope: Scope,
  ): AsyncGenerator<WatchEvent[]> {
    for await (const batch of batches)
      yield batch.map((event) => (event.type === "BOOKMARK" ? event : convert(event, scope)));
  }
  return {
    discover: (...args) => api.discover(...args),
    time: (...args) => api.time(...args),
    probe: (...args) => api.probe(...args),
    async list(scope, ...rest) {
      const page = await api.list(scope, ...rest);
      return { ...page, items: page.items.map((item) => convert(item, scope)) };
    },
    watch: async (scope, ...rest) => convertEvents(await api.watch(scope, ...rest), scope),
  };
}

function convert<T extends { snapshot: Snapshot }>(item: T, { resource }: Scope): T {
  const added = resource.version !== "v1" && { converted: resource.version };
  const object = { ...item.snapshot.object, apiVersion: apiVersionOf(resource), ...added };
  return { ...item, snapshot: new Snapshot({ object }) };
}
