import { ModelCluster, modelResource, type Revision } from "@spoor/collector/testing/model-cluster";
import { typeOf } from "@spoor/core/objects/resource";
import { contentOf, type Field, FIELDS, valueOf } from "./content.ts";
import type { World } from "./world.ts";

const WIDGET = modelResource("Widget", "example.com");
export const BUILT_IN = "configmaps";
export const CUSTOM = typeOf(WIDGET);
// Few, so that names are used again.
const KEYS = ["a/x", "a/y", "a/z", "b/x", "b/y", "c/x"];

export interface Write extends Revision {
  time: number;
  uid: string;
  /** Each write has a user of its own. */
  user: string;
  /** The revision that it replaced, and the fields in which it differs from that. */
  parent: Write | undefined;
  changed: Field[];
  /** A restore has taken it back. */
  isUndone?: boolean;
}

export interface Restore {
  time: number;
  /** The version that the cluster went back to. */
  rv: number;
  clusterUid: string;
}

/** Writes to a model cluster, and keeps the truth across its rebuilds and its restore. */
export class Workload {
  readonly cluster: ModelCluster;
  readonly writes: Write[] = [];
  /** When each object first ceased to exist, by uid. */
  readonly endedAt = new Map<string, number>();
  restored: Restore | undefined;
  hasCrd = false;
  onWrite: (write: Write) => void = () => {};
  readonly #world: World;
  readonly #name: string;
  #widget = WIDGET;
  /** The version of the latest change to the CRD. A restore goes no further back. */
  #definedAt = 0;

  /** The name starts every uid and user. */
  constructor(world: World, name: string) {
    this.#world = world;
    this.#name = name;
    this.cluster = new ModelCluster(world.clock, [modelResource("ConfigMap")], name);
    this.cluster.maxPageSize = world.pick([1, 2, 100]);
    this.toggleCrd();
  }

  write(): void {
    const world = this.#world;
    const type = this.hasCrd && world.chance(0.4) ? CUSTOM : BUILT_IN;
    const key = world.pick(KEYS);
    const before = this.cluster.objects(type).find((item) => item.key === key)?.snapshot.object;
    if (before && world.chance(0.3)) return this.#noting(() => this.cluster.delete(type, key));
    const fields = before ? [world.pick(FIELDS), world.pick(FIELDS)] : FIELDS;
    const values = Object.fromEntries(fields.map((field) => [field, valueOf(field, this.writes.length)]));
    this.#noting(() =>
      this.cluster.put(type, key, { data: { ...(before && contentOf(before)), ...values } }),
    );
  }

  toggleCrd(): void {
    this.#noting(() =>
      this.hasCrd ? this.cluster.deleteCrd(CUSTOM) : this.cluster.installCrd(this.#widget),
    );
    this.hasCrd = !this.hasCrd;
    this.#definedAt = this.cluster.version;
  }

  /** The CRD gains a version, and prefers it. */
  addVersion(): void {
    this.#widget = { ...WIDGET, version: `v${Number(this.#widget.version.slice(1)) + 1}` };
    this.#noting(() => this.cluster.installCrd(this.#widget));
    this.hasCrd = true;
    this.#definedAt = this.cluster.version;
  }

  rebuild(): void {
    this.#end(this.writes);
    this.cluster.rebuild();
    this.hasCrd = false;
    this.#definedAt = this.cluster.version;
  }

  restore(): void {
    const { cluster } = this;
    const rv = this.#definedAt + this.#world.below((cluster.version - this.#definedAt) / 2);
    const undone = new Set(cluster.log.filter((one) => Number(one.rv) > rv).map(({ snapshot }) => snapshot));
    for (const write of this.writes) write.isUndone ||= undone.has(write.snapshot);
    this.#end(this.writes.filter(({ isUndone, type }) => isUndone && type === "ADDED"));
    cluster.restore(rv);
    this.restored = { time: this.#world.clock.now(), rv, clusterUid: cluster.uid };
    this.#world.log(`${this.#name}restored to @${rv}`);
  }

  #end(writes: Write[]): void {
    for (const { uid } of writes) if (!this.endedAt.has(uid)) this.endedAt.set(uid, this.#world.clock.now());
  }

  #noting(change: () => unknown): void {
    const before = this.cluster.log.length;
    change();
    const time = this.#world.clock.now();
    for (const revision of this.cluster.log.slice(before)) {
      const { type, of, key, rv, snapshot } = revision;
      const uid = snapshot.object.metadata.uid!;
      this.#world.log(`${type} ${of} ${key} ${uid} @${rv} ${JSON.stringify(snapshot.object.data)}`);
      if (of !== BUILT_IN && of !== CUSTOM) continue;
      const parent = this.writes.findLast((write) => write.uid === uid && !write.isUndone);
      const [was, is] = [parent && contentOf(parent.snapshot.object), contentOf(snapshot.object)];
      const changed = FIELDS.filter((field) => was?.[field] !== is[field]);
      const write = {
        ...revision,
        time,
        uid,
        user: `${this.#name}user-${this.writes.length}`,
        parent,
        changed,
      };
      this.writes.push(write);
      if (type === "DELETED") this.#end([write]);
      this.onWrite(write);
    }
  }
}
