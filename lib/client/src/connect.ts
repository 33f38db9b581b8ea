import { SpoorError } from "@spoor/core/general/errors";
import { listOf } from "@spoor/core/general/glob";
import { type Json, parseJson, stringifyJson } from "@spoor/core/general/json";
import { asKubeObject, type KubeObject } from "@spoor/core/objects/object";
import { parsePath } from "@spoor/core/paths/path";
import { adoptKubeConfig, type KubeConfigLike } from "@spoor/kube/adopt-kubeconfig";
import { openConnection } from "@spoor/kube/connection";
import { contextName, loadKubeConfig } from "@spoor/kube/kubeconfig";
import type { PatchSettings, PatchTarget } from "@spoor/kube/patch/endpoint";
import { type Edit, type PatchResult, preparePatch } from "@spoor/kube/patch/patch";
import type { WaitTarget } from "@spoor/kube/wait/subjects";
import { waitFor, type WaitSettings } from "@spoor/kube/wait/wait";
import { targetOfManifest } from "./manifest.ts";
import type { LiveChange } from "./watch/live-change.ts";
import type { WatchOptions } from "./watch/watch-options.ts";
import { watchRevisions } from "./watch/watch.ts";

export interface ConnectOptions {
  /** A file, or a `KubeConfig`. By default, where kubectl looks. */
  kubeconfig?: string | KubeConfigLike | undefined;
  /** By default, the current one. */
  context?: string | undefined;
}

export interface WaitOptions extends WaitTarget, WaitSettings {}

export type PatchOptions = PatchSettings &
  (
    | (PatchTarget & {
        /** An object to merge, or the operations of a JSON Patch. */
        patch: object;
      })
    | (PatchTarget & {
        /** Values by path, such as `{ "spec.http[name=production].route[0].weight": 80 }`. `null` removes. */
        set: Record<string, Json>;
      })
    | {
        /** Names the object, and is the patch. */
        manifest: object;
        /** For a manifest that has none. */
        namespace?: string | undefined;
      }
  );

/** A failure is a `SpoorError`. An integer beyond 2^53 is a `bigint`. */
export interface Cluster {
  /** What exists, and then each change, until the signal aborts or the loop is left. It outlasts any outage. */
  watch(this: void, options: WatchOptions): AsyncIterable<LiveChange>;
  /** Gives the objects once they meet the condition. An abort rejects with the signal's reason. */
  wait(this: void, options: WaitOptions): Promise<KubeObject[]>;
  /** Sends the kind of patch that the object's type takes. An abort rejects with the signal's reason. */
  patch(this: void, options: PatchOptions): Promise<PatchResult>;
}

/**
 * Sends nothing yet, and holds nothing that has to be closed.
 *
 * @example
 * const cluster = connect();
 * await cluster.patch({ kind: "deploy", name: "web", set: { "spec.replicas": 3 } });
 * await cluster.wait({ kind: "deploy", name: "web", for: "rollout", timeout: "2m" });
 */
export function connect(from: ConnectOptions | KubeConfigLike = {}): Cluster {
  const { kubeconfig, context }: ConnectOptions = "contexts" in from ? { kubeconfig: from } : from;
  const config = typeof kubeconfig === "object" ? adoptKubeConfig(kubeconfig) : loadKubeConfig(kubeconfig);
  const cluster = contextName(config, context);
  const connection = openConnection(config, cluster);
  return {
    async *watch(options) {
      requireKind(options);
      for await (const { change } of watchRevisions(connection, { ...options, cluster })) {
        if (change.type !== "update" || change.fields.length > 0) yield change;
      }
    },
    async wait(options) {
      requireKind(options);
      return waitFor(connection, [options], options);
    },
    async patch(options) {
      try {
        const write = await preparePatch(connection, ...targetAndEdit(options), options);
        return await write();
      } catch (error) {
        options.signal?.throwIfAborted();
        throw error;
      }
    },
  };
}

function targetAndEdit(options: PatchOptions): [PatchTarget, Edit] {
  if (["patch", "set", "manifest"].filter((key) => key in options).length !== 1) {
    throw new SpoorError("invalid", "a patch needs exactly one of `patch`, `set` and `manifest`");
  }
  if ("manifest" in options) {
    const manifest = asKubeObject(asJson(options.manifest));
    return [targetOfManifest(manifest, options.namespace), { patch: manifest }];
  }
  requireKind(options);
  if (!options.name) throw new SpoorError("invalid", "a patch needs the `name` of its object");
  if ("patch" in options) return [options, { patch: asJson(options.patch) }];
  const set = Object.entries(options.set).map(([path, value]) => ({
    path: parsePath(path),
    value: asJson(value),
  }));
  return [options, { set }];
}

/** As it will be sent: a typed model holds `Date`s and `undefined`s. */
function asJson(value: unknown): Json {
  if (value === undefined) throw new SpoorError("invalid", "a patch cannot be undefined");
  const json = parseJson(stringifyJson(value));
  requireFinite(value);
  return json;
}

/** JSON writes `NaN` and `Infinity` as null, and in a patch that removes the field. */
function requireFinite(value: unknown): void {
  if (typeof value === "number" && !Number.isFinite(value))
    throw new SpoorError("invalid", `a value in a patch cannot be ${value}`);
  if (typeof value === "object" && value !== null) Object.values(value).forEach(requireFinite);
}

/** For callers whom no compiler has told. */
function requireKind({ kind }: { kind: string | string[] }): void {
  if (listOf(kind).length === 0) throw new SpoorError("invalid", '`kind` is missing, such as "deploy"');
}
