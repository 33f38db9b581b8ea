import { type Resource, typeOf } from "@spoor/core/objects/resource";
import type { Discovery } from "@spoor/kube/cluster-api";
import type { SavedType } from "./cursors/cursor.ts";
import { type ScopeContext, ScopeCollector } from "./scope-collector.ts";
import { type ScopeChoice, selectScopes } from "./selection.ts";

interface Entry {
  collector: ScopeCollector;
  /** The latest discovery had its type. */
  isServed: boolean;
  stop: AbortController;
  stopped: Promise<void>;
}

/** Keeps one collector running for each selected scope, as types come and go. */
export class ScopeSet {
  readonly #context: ScopeContext;
  readonly #selection: ScopeChoice;
  readonly #entries = new Map<string, Entry>();

  constructor(context: ScopeContext, selection: ScopeChoice) {
    this.#context = context;
    this.#selection = selection;
  }

  get collectors(): ScopeCollector[] {
    return [...this.#entries.values()]
      .map(({ collector }) => collector)
      .filter(({ isRetired }) => !isRetired);
  }

  /** Also looks for saved types that discovery lacks: their CRD may have gone while the collector was down. */
  start({ resources, staleGroups }: Discovery, saved: SavedType[]): void {
    const served = new Set(resources.map(typeOf));
    const missing = saved
      .filter(({ resource }) => !served.has(typeOf(resource)))
      .filter(({ resource, custom }) => custom || staleGroups.includes(resource.group))
      .map(({ resource }) => resource);
    const savedScopes = new Map(
      saved.flatMap(({ resource, scopes }) =>
        scopes.map((scope) => [idOf(resource, scope.namespace), scope]),
      ),
    );
    for (const scope of selectScopes([...resources, ...missing], this.#selection, "strict")) {
      const id = idOf(scope.resource, scope.namespace);
      const collector = new ScopeCollector(this.#context, scope, savedScopes.get(id));
      this.#run(id, collector, served.has(typeOf(scope.resource)));
    }
  }

  async update({ resources, staleGroups }: Discovery): Promise<void> {
    const scopes = selectScopes(resources, this.#selection, "lenient");
    const wanted = new Map(scopes.map((scope) => [idOf(scope.resource, scope.namespace), scope]));
    for (const [id, entry] of this.#entries) {
      const { collector } = entry;
      const resource = wanted.get(id)?.resource;
      if (collector.isRetired || (!resource && !collector.hasRecords)) {
        await stop(entry);
        this.#entries.delete(id);
        this.#context.onProgress();
      } else if (!resource) {
        // Only its own collector may conclude that a type is gone.
        entry.isServed = false;
      } else if (!entry.isServed || hasMoved(collector.resource, resource, staleGroups)) {
        await stop(entry);
        collector.resource = resource;
        this.#run(id, collector, true);
      }
    }
    for (const [id, scope] of wanted) {
      if (!this.#entries.has(id)) this.#run(id, new ScopeCollector(this.#context, scope), true);
    }
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#entries.values()].map(stop));
  }

  /** What has been acknowledged. */
  toSavedTypes(): SavedType[] {
    const types = new Map<string, SavedType>();
    for (const { resource, status, acknowledged, hasRecords } of this.collectors) {
      if (!hasRecords) continue;
      const saved = types.get(status.type) ?? {
        resource,
        custom: this.#context.isCustom(status.type),
        scopes: [],
      };
      saved.scopes.push({ namespace: status.namespace, position: acknowledged });
      types.set(status.type, saved);
    }
    return [...types.values()];
  }

  #run(id: string, collector: ScopeCollector, isServed: boolean): void {
    const stop = new AbortController();
    this.#entries.set(id, { collector, isServed, stop, stopped: collector.run(stop.signal) });
  }
}

function stop(entry: Entry): Promise<void> {
  entry.stop.abort();
  return entry.stopped;
}

function idOf(resource: Resource, namespace = ""): string {
  return `${typeOf(resource)}/${namespace}`;
}

/** In a stale group, another version may lead only because the preferred one did not answer. */
function hasMoved(before: Resource, after: Resource, staleGroups: string[]): boolean {
  return (
    (before.version !== after.version || before.kind !== after.kind) && !staleGroups.includes(after.group)
  );
}
