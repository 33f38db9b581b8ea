import type { Rewind } from "@spoor/core/changes/record";
import { BUILT_IN_RESOURCES } from "@spoor/core/objects/kinds";
import { type Resource, typeOf } from "@spoor/core/objects/resource";
import type { Discovery } from "@spoor/kube/cluster-api";
import type { SavedType } from "./cursors/cursor.ts";
import { type ScopeContext, ScopeCollector } from "./scope-collector.ts";
import { type ScopeChoice, selectScopes } from "./scope-choice.ts";

/** Events often have an etcd of their own, and an aggregated API counts its versions as it likes. */
const MAIN_STORAGE = new Set(BUILT_IN_RESOURCES.filter(({ plural }) => plural !== "events").map(typeOf));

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
  readonly #choice: ScopeChoice;
  readonly #entries = new Map<string, Entry>();
  #isStopping = false;

  constructor(context: ScopeContext, choice: ScopeChoice) {
    this.#context = context;
    this.#choice = choice;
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
    for (const scope of selectScopes([...resources, ...missing], this.#choice, "strict")) {
      const id = idOf(scope.resource, scope.namespace);
      const collector = new ScopeCollector(this.#context, scope, savedScopes.get(id));
      this.#run(id, collector, served.has(typeOf(scope.resource)));
    }
  }

  async update({ resources, staleGroups }: Discovery): Promise<void> {
    const scopes = selectScopes(resources, this.#choice, "lenient");
    const wanted = new Map(scopes.map((scope) => [idOf(scope.resource, scope.namespace), scope]));
    for (const [id, entry] of this.#entries) {
      const { collector } = entry;
      const resource = wanted.get(id)?.resource;
      if (collector.isRetired || (!resource && !collector.hasRecords)) {
        this.#entries.delete(id);
        await stop(entry);
        this.#context.onProgress();
      } else if (!resource) {
        // Only its own collector may conclude that a type is gone.
        entry.isServed = false;
      } else if (!entry.isServed || hasMoved(collector.resource, resource, staleGroups)) {
        this.#restart(entry, () => (collector.resource = resource));
        entry.isServed = true;
      }
    }
    for (const [id, scope] of wanted) {
      if (!this.#entries.has(id)) this.#run(id, new ScopeCollector(this.#context, scope), true);
    }
  }

  /**
   * One type's versions went back, so the cluster's storage was restored. The other types there list again too:
   * by the time that their watches reconnect, the new versions may have overtaken theirs and look like no break.
   */
  startOver(type: string, rewind: Rewind): void {
    const isInMainStorage = (one: string): boolean => MAIN_STORAGE.has(one) || this.#context.isCustom(one);
    for (const entry of this.#entries.values()) {
      const { collector } = entry;
      const other = collector.status.type;
      if (other === type || (isInMainStorage(type) && isInMainStorage(other)))
        this.#restart(entry, () => collector.startOver(rewind));
    }
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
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

  /** `change` runs while the scope stands still. */
  #restart(entry: Entry, change: () => void): void {
    if (this.#isStopping) return;
    const stopped = stop(entry);
    const { signal } = (entry.stop = new AbortController());
    entry.stopped = stopped.then(() => {
      change();
      return entry.collector.run(signal);
    });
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
