import { type Clock, MINUTE } from "@spoor/core/general/clock";
import type { JsonObject } from "@spoor/core/general/json";
import { compareKeys, inRange, rangeOfNamespace } from "@spoor/core/changes/key-range";
import { apiVersionOf, type Resource, typeOf } from "@spoor/core/objects/resource";
import { Snapshot } from "@spoor/core/objects/snapshot";
import { ApiError } from "@spoor/kube/api-error";
import {
  type ClusterApi,
  DEFINITIONS,
  type Item,
  type PageRequest,
  type Scope,
  type WatchEvent,
} from "@spoor/kube/cluster-api";
import { Wakeup } from "../wakeup.ts";

const DEFINITION_TYPE = typeOf(DEFINITIONS);
const WATCH_MS = 5 * MINUTE;

export interface Revision extends Item {
  of: string;
  type: "ADDED" | "MODIFIED" | "DELETED";
}

export function modelResource(kind: string, group = ""): Resource {
  const singular = kind.toLowerCase();
  return {
    group,
    version: "v1",
    plural: `${singular}s`,
    singular,
    kind,
    namespaced: true,
    shortNames: [],
    categories: [],
  };
}

/** An API server in memory. `log` is the truth that a test compares with. */
export class ModelCluster implements ClusterApi {
  log: Revision[] = [];
  maxPageSize = Infinity;
  /** How wrong the API server's own clock is. */
  clockAheadMs = 0;
  /** Runs before each request and each batch of a watch. It may wait, or throw. */
  intercept: (
    verb: "discover" | "time" | "probe" | "list" | "watch" | "read",
    type?: string,
    page?: PageRequest,
  ) => unknown = () => {};

  readonly #clock: Clock;
  readonly #resources = new Map([[DEFINITION_TYPE, DEFINITIONS]]);
  readonly #watches = new Set<Wakeup>();
  #rv = 1;
  #compacted = 0;
  readonly #name: string;
  #generation = 1;
  #restores = 0;
  #connection = 1;

  constructor(clock: Clock, builtIn: Resource[], name = "") {
    this.#name = name;
    this.#clock = clock;
    for (const resource of builtIn) this.#resources.set(typeOf(resource), resource);
  }

  put(type: string, key: string, content: JsonObject = {}) {
    const resource = this.#resources.get(type)!;
    const [namespace, name = ""] = key.split("/");
    const before = this.objects(type).find((item) => item.key === key);
    const rv = String(++this.#rv);
    const uid =
      before?.snapshot.object.metadata.uid ??
      `${this.#name}uid-${this.#generation}${"'".repeat(this.#restores)}-${rv}`;
    const metadata = { name, ...(namespace && { namespace }), uid, resourceVersion: rv };
    const snapshot = new Snapshot({
      object: { apiVersion: apiVersionOf(resource), kind: resource.kind, metadata, ...content },
    });
    return this.#append({ of: type, type: before ? "MODIFIED" : "ADDED", key, rv, snapshot });
  }

  delete(type: string, key: string) {
    const { object } = this.objects(type).find((item) => item.key === key)!.snapshot;
    const rv = String(++this.#rv);
    const snapshot = new Snapshot({
      object: { ...object, metadata: { ...object.metadata, resourceVersion: rv } },
    });
    return this.#append({ of: type, type: "DELETED", key, rv, snapshot });
  }

  installCrd(resource: Resource) {
    this.#resources.set(typeOf(resource), resource);
    this.put(DEFINITION_TYPE, `/${typeOf(resource)}`);
  }

  deleteCrd(type: string) {
    for (const { key } of this.objects(type)) this.delete(type, key);
    this.#resources.delete(type);
    this.delete(DEFINITION_TYPE, `/${type}`);
  }

  /** Every earlier version gets 410. */
  compact() {
    this.#compacted = this.#rv;
  }

  /** Breaks every open watch. */
  disconnect() {
    this.#connection++;
    for (const watch of this.#watches) watch.wake();
  }

  /** An empty cluster at the same address, whose versions start over. */
  rebuild() {
    for (const { key } of this.objects(DEFINITION_TYPE)) this.#resources.delete(key.slice(1));
    [this.log, this.#rv, this.#compacted] = [[], 1, 0];
    this.#generation++;
    this.disconnect();
  }

  /** The same cluster as it was at an earlier version, as from a backup of etcd. Later versions are used again. */
  restore(rv: number) {
    this.log = this.log.filter((one) => Number(one.rv) <= rv);
    [this.#rv, this.#compacted] = [rv, Math.min(this.#compacted, rv)];
    this.#restores++;
    this.disconnect();
  }

  get uid() {
    return `${this.#name}cluster-${this.#generation}`;
  }

  get version() {
    return this.#rv;
  }

  /** In key order. */
  objects(type: string, at = this.#rv): Item[] {
    const latest = new Map(
      this.log.filter(({ of, rv }) => of === type && Number(rv) <= at).map((one) => [one.key, one]),
    );
    return [...latest.values()]
      .filter((one) => one.type !== "DELETED")
      .sort((a, b) => compareKeys(a.key, b.key));
  }

  async discover() {
    await this.intercept("discover");
    return { resources: [...this.#resources.values()], staleGroups: [] };
  }

  async time() {
    await this.intercept("time");
    return Math.floor((this.#clock.now() + this.clockAheadMs) / 1000) * 1000;
  }

  async probe(scope: Scope) {
    await this.#admit("probe", scope);
    return { rv: String(this.#rv), clusterUid: this.uid };
  }

  async list(scope: Scope, page: PageRequest) {
    await this.#admit("list", scope, page);
    const [generation, at = 0, offset = 0] = page.after?.split(":").map(Number) ?? [
      this.#generation + this.#restores,
      Number(page.at ?? this.#rv),
      0,
    ];
    if (at < this.#compacted || generation !== this.#generation + this.#restores) throw new ApiError(410);
    if (at > this.#rv) throw new ApiError(504);
    const items = this.objects(typeOf(scope.resource), at).filter(({ key }) => selects(scope, key));
    const end = offset + Math.min(page.limit, this.maxPageSize);
    return {
      rv: String(at),
      items: items.slice(offset, end),
      next: end < items.length ? `${generation}:${at}:${end}` : undefined,
    };
  }

  async watch(scope: Scope, from: string, signal: AbortSignal) {
    await this.#admit("watch", scope);
    return this.#events(scope, Number(from), this.#connection, signal);
  }

  async *#events(
    scope: Scope,
    from: number,
    connection: number,
    signal: AbortSignal,
  ): AsyncGenerator<WatchEvent[]> {
    if (from < this.#compacted) throw new ApiError(410);
    const type = typeOf(scope.resource);
    const end = this.#clock.now() + WATCH_MS;
    const wakeup = new Wakeup();
    this.#watches.add(wakeup);
    try {
      while (!signal.aborted && this.#clock.now() < end) {
        await this.intercept("read", type);
        if (connection !== this.#connection) throw new ApiError(503);
        const next = this.log.find(
          ({ of, rv, key }) => of === type && Number(rv) > from && selects(scope, key),
        );
        if (next) {
          from = Number(next.rv);
          yield [{ type: next.type, key: next.key, rv: next.rv, snapshot: next.snapshot }];
        } else if (!this.#resources.has(type)) return;
        else if (!(await wakeup.wait(this.#clock, MINUTE, signal)) && !signal.aborted) {
          // An event may have come in the same instant as the timer.
          const isQuiet = !this.log.some(({ of, rv }) => of === type && Number(rv) > from);
          if (isQuiet && connection === this.#connection) yield [{ type: "BOOKMARK", rv: String(this.#rv) }];
        }
      }
    } finally {
      this.#watches.delete(wakeup);
    }
  }

  async #admit(verb: "probe" | "list" | "watch", { resource }: Scope, page?: PageRequest) {
    await this.intercept(verb, typeOf(resource), page);
    if (!this.#resources.has(typeOf(resource))) throw new ApiError(404);
  }

  #append(revision: Revision) {
    this.log.push(revision);
    for (const watch of this.#watches) watch.wake();
    return revision.rv;
  }
}

function selects({ namespace, fieldSelector }: Scope, key: string) {
  const isNamed = !fieldSelector || fieldSelector === `metadata.name=${key.split("/")[1]}`;
  return isNamed && inRange(key, rangeOfNamespace(namespace));
}
