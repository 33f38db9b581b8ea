import { ModelCluster, modelResource, type Revision } from "@spoor/collector/testing/model-cluster";
import { typeOf } from "@spoor/core/objects/resource";
import type { World } from "./world.ts";

const WIDGET = modelResource("Widget", "example.com");
export const BUILT_IN = "configmaps";
export const CUSTOM = typeOf(WIDGET);
// Few, so that names are used again.
const KEYS = ["a/x", "a/y", "a/z", "b/x", "b/y", "c/x"];

export interface Write extends Revision {
  time: number;
  uid: string;
}

/** Writes to a model cluster, and keeps the truth across its rebuilds. */
export class Workload {
  readonly cluster: ModelCluster;
  readonly writes: Write[] = [];
  /** When each object ceased to exist, by uid. */
  readonly endedAt = new Map<string, number>();
  hasCrd = false;
  readonly #world: World;

  constructor(world: World) {
    this.#world = world;
    this.cluster = new ModelCluster(world.clock, [modelResource("ConfigMap")]);
    this.cluster.maxPageSize = world.pick([1, 2, 100]);
    this.toggleCrd();
  }

  write(): void {
    const world = this.#world;
    const type = this.hasCrd && world.chance(0.4) ? CUSTOM : BUILT_IN;
    const key = world.pick(KEYS);
    const exists = this.cluster.objects(type).some((item) => item.key === key);
    this.#noting(() =>
      exists && world.chance(0.3)
        ? this.cluster.delete(type, key)
        : this.cluster.put(type, key, { data: { write: this.writes.length } }),
    );
  }

  toggleCrd(): void {
    this.#noting(() => (this.hasCrd ? this.cluster.deleteCrd(CUSTOM) : this.cluster.installCrd(WIDGET)));
    this.hasCrd = !this.hasCrd;
  }

  rebuild(): void {
    for (const { uid } of this.writes)
      if (!this.endedAt.has(uid)) this.endedAt.set(uid, this.#world.clock.now());
    this.cluster.rebuild();
    this.hasCrd = false;
  }

  #noting(change: () => unknown): void {
    const before = this.cluster.log.length;
    change();
    const time = this.#world.clock.now();
    for (const revision of this.cluster.log.slice(before)) {
      const uid = revision.snapshot.object.metadata.uid!;
      this.#world.log(`${revision.type} ${revision.of} ${revision.key} ${uid} @${revision.rv}`);
      if (revision.of === BUILT_IN || revision.of === CUSTOM) this.writes.push({ ...revision, time, uid });
      if (revision.type === "DELETED") this.endedAt.set(uid, time);
    }
  }
}
