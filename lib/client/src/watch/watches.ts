import { SECOND } from "@spoor/core/general/clock";
import { isKind, SpoorError } from "@spoor/core/general/errors";
import { listOf } from "@spoor/core/general/glob";
import { type Resource, typeOf } from "@spoor/core/objects/resource";
import { recoveryOf } from "@spoor/kube/api-error";
import type { Scope } from "@spoor/kube/cluster-api";
import type { Connection } from "@spoor/kube/connection";
import { servedTypes, unknownType } from "@spoor/kube/find-type";
import { interleave, type Source } from "@spoor/kube/interleave";
import { mirror, type Transition } from "@spoor/kube/mirror";
import type { Notice } from "./notice.ts";
import { Outages } from "./outages.ts";
import { keyMatcher, scopesOf } from "./selection.ts";
import type { WatchOptions } from "./watch-options.ts";

/** Discovery needs no rights, unlike a watch of CRDs, and an unchanged one is two empty answers. */
const DISCOVERY_INTERVAL_MS = SECOND;

interface Batch {
  resource: Resource;
  transitions: Transition[];
}

/** The watches of one cluster, and what they have to tell together. */
export class Watches {
  readonly #connection: Connection;
  readonly #options: WatchOptions;
  readonly #outages: Outages;
  readonly #types = new Set<string>();
  /** Scopes and awaited kinds that have not been given up. */
  #alive = 0;
  readonly #unlisted = new Set<Scope>();

  constructor(connection: Connection, options: WatchOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#outages = new Outages(connection.clock, (notice) => options.onNotice?.(notice));
  }

  async sources(signal: AbortSignal): Promise<Source<Batch>[]> {
    const kinds = listOf(this.#options.kind);
    const discovery = await this.#connection.api.discover(signal);
    return kinds.flatMap((kind) => {
      const resources = servedTypes({ kind }, discovery);
      if (resources.length > 0) return this.#sourcesOf(resources, false);
      if (this.#options.waitForKind) {
        this.#alive++;
        return (signal: AbortSignal) => this.#awaitKind(kind, signal);
      }
      const { message, hint } = unknownType({ kind }, discovery);
      throw new SpoorError("invalid", message, { hint: `${hint} To wait for a CRD, add --wait-for-kind.` });
    });
  }

  #sourcesOf(resources: Resource[], isNew: boolean): Source<Batch>[] {
    const unwatched = resources.filter(
      (one) => !this.#types.has(typeOf(one)) && this.#types.add(typeOf(one)),
    );
    const scopes = unwatched.flatMap((resource) => scopesOf(resource, this.#options));
    this.#alive += scopes.length;
    for (const scope of scopes) this.#unlisted.add(scope);
    return scopes.map((scope) => (signal) => this.#followOrGiveUp(scope, isNew, signal));
  }

  async *#awaitKind(kind: string, signal: AbortSignal): AsyncGenerator<Batch> {
    const { api, clock } = this.#connection;
    this.#tell("waiting", `waiting until the cluster has the kind ${kind}`);
    let resources: Resource[] = [];
    while (resources.length === 0 && !signal.aborted) {
      await clock.sleep(DISCOVERY_INTERVAL_MS, signal);
      try {
        resources = servedTypes({ kind }, await api.discover(signal));
        this.#outages.recovered(this);
      } catch (error) {
        if (!signal.aborted) this.#outages.failed(this, kind, error, "retry");
      }
    }
    this.#alive--;
    yield* interleave(this.#sourcesOf(resources, true), signal);
  }

  async *#followOrGiveUp(scope: Scope, isNew: boolean, signal: AbortSignal): AsyncGenerator<Batch> {
    try {
      yield* this.#followWithinRights(scope, isNew, signal);
    } catch (error) {
      if (!(error instanceof SpoorError) || --this.#alive === 0) throw withRightsHint(error, scope);
      this.#tell("skipped", `not watching ${typeOf(scope.resource)}: ${error.message}`);
      if (this.#unlisted.delete(scope) && this.#unlisted.size === 0) this.#tellReady();
    }
  }

  /** Somebody who names no namespace, and may not see them all, gets the context's. */
  async *#followWithinRights(scope: Scope, isNew: boolean, signal: AbortSignal): AsyncGenerator<Batch> {
    const { api, namespace } = this.#connection;
    try {
      yield* this.#follow(scope, isNew, signal);
    } catch (error) {
      const isWide = scope.resource.namespaced && listOf(this.#options.namespace).length === 0;
      if (!isWide || recoveryOf(error) !== "await-rights" || !this.#unlisted.has(scope)) throw error;
      scope.namespace = namespace;
      await api.probe(scope, signal).catch(() => Promise.reject(error));
      const type = typeOf(scope.resource);
      this.#tell("skipped", `watching ${type} only in ${namespace}: you may not list them in all namespaces`);
      yield* this.#follow(scope, isNew, signal);
    }
  }

  async *#follow(scope: Scope, isNew: boolean, signal: AbortSignal): AsyncGenerator<Batch> {
    const { api, clock } = this.#connection;
    const { resource } = scope;
    for await (const step of mirror(api, scope, { clock, signal, wants: keyMatcher(this.#options) })) {
      if (step.step === "failure") this.#outages.failed(scope, typeOf(resource), step.error, step.recovery);
      else this.#outages.recovered(scope);
      if (step.step === "watching" && this.#unlisted.delete(scope) && this.#unlisted.size === 0)
        this.#tellReady();
      if (step.step !== "transitions") continue;
      // The objects of a kind that came later did not exist at the start.
      if (isNew)
        for (const one of step.transitions) if (one.source === "first-list") one.source = "later-list";
      yield { resource, transitions: step.transitions };
    }
  }

  #tellReady(): void {
    this.#tell("ready", "listed; watching for changes");
  }

  #tell(type: Notice["type"], message: string): void {
    this.#options.onNotice?.({ type, message });
  }
}

function withRightsHint(error: unknown, { resource }: Scope): unknown {
  if (!isKind(error, "denied") || recoveryOf(error) !== "await-rights") return error;
  const narrower = resource.namespaced ? " With a Role, name its namespace with -n." : "";
  const hint = `A watch needs the verbs list and watch on ${typeOf(resource)}.${narrower}`;
  return new SpoorError("denied", error.message, { hint, cause: error });
}
