import type { RevertPlan } from "@spoor/api/types";
import { SpoorError } from "@spoor/core/general/errors";
import { stringifyJson } from "@spoor/core/general/json";
import { asKubeObject, groupOf, type KubeObject } from "@spoor/core/objects/object";
import { ApiError } from "@spoor/kube/api-error";
import { jsonOf, type KubeClient } from "@spoor/kube/client";
import { pathOf } from "@spoor/kube/http-cluster-api";
import type { Write } from "./write.ts";

/** The object of a revert plan, in the live cluster, reached with the user's own rights. */
export class RevertTarget {
  readonly #client: KubeClient;
  readonly #plan: RevertPlan;

  constructor(plan: RevertPlan, client: KubeClient) {
    this.#client = client;
    this.#plan = plan;
  }

  /** Names are chosen freely, so they prove nothing. The object's own uid does, and so does that of `kube-system`. */
  async checkIdentity(live: KubeObject | undefined, context: string): Promise<void> {
    const { uid, clusterUid, cluster, id } = this.#plan;
    const isSameObject = uid !== "" && live?.metadata.uid === uid;
    if (isSameObject && !clusterUid) return;
    const system = await this.#get("/api/v1/namespaces/kube-system").catch((error: unknown) => {
      if (error instanceof ApiError && error.code === 403) return undefined;
      throw error;
    });
    const canCompare = clusterUid !== undefined && system !== undefined;
    if (canCompare ? system.metadata.uid === clusterUid : isSameObject) return;
    if (canCompare) {
      throw new SpoorError(
        "conflict",
        `cannot revert ${id}: the context "${context}" is not the recorded cluster ${cluster}`,
        { hint: "Name the right one with --context." },
      );
    }
    throw new SpoorError(
      "conflict",
      `cannot revert ${id}: nothing shows that the context "${context}" is the recorded cluster`,
      {
        hint: "Both the collector and you need the right to get the namespace kube-system. Or else apply the output of `spoor get --at --clean` yourself.",
      },
    );
  }

  read(): Promise<KubeObject | undefined> {
    return this.#get(this.#path(this.#plan.name));
  }

  /** Gives the object that results, unless it is deleted. */
  async write({ method, body }: Write, { dryRun }: { dryRun: boolean }): Promise<KubeObject | undefined> {
    // With a body, a deletion reads its options from there alone.
    const isDelete = method === "DELETE";
    const response = await this.#client.request({
      method,
      path: this.#path(method === "POST" ? undefined : this.#plan.name),
      query: { dryRun: dryRun ? "All" : undefined, fieldManager: isDelete ? undefined : "spoor-revert" },
      headers: { "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json" },
      body: stringifyJson(isDelete && dryRun ? { ...body, dryRun: ["All"] } : body),
    });
    return isDelete ? undefined : asKubeObject(jsonOf(response));
  }

  #path(name: string | undefined): string {
    const { resource, apiVersion, namespace } = this.#plan;
    const type = {
      group: groupOf(apiVersion),
      plural: resource.split(".")[0]!,
      version: apiVersion.split("/").at(-1)!,
      namespaced: namespace !== undefined,
    };
    return pathOf(type, namespace, name);
  }

  async #get(path: string): Promise<KubeObject | undefined> {
    try {
      return asKubeObject(jsonOf(await this.#client.request({ path })));
    } catch (error) {
      if (error instanceof ApiError && error.code === 404) return undefined;
      throw error;
    }
  }
}
