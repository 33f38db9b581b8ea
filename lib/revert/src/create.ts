/** Brings a deleted object back into a cluster that has moved on since. */
import type { RevertPlan } from "@spoor/api/types";
import { applyFields } from "@spoor/core/diff/apply-fields";
import { isJsonObject, type Json } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { valueAt } from "@spoor/core/paths/path";
import { ApiError } from "@spoor/kube/api-error";
import { whyClaimCannotBind } from "./claim-binding.ts";
import type { LiveCluster } from "./live-cluster.ts";
import { refusal } from "./preconditions.ts";
import { shortfallsOfWrite } from "./shortfalls.ts";

export async function create(
  plan: RevertPlan,
  cluster: LiveCluster,
  dryRun: boolean,
): Promise<{ after: KubeObject; shortfalls: string[] }> {
  let manifest = plan.object!;
  const shortfalls = await whyClaimCannotBind(manifest, cluster);
  // The server names one taken address at a time. Each round removes one from the manifest, so this ends.
  for (;;) {
    try {
      const after = (await cluster.write(plan, { method: "POST", body: manifest }, dryRun))!;
      return { after, shortfalls: [...shortfalls, ...shortfallsOfWrite(manifest, after)] };
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      const path = takenAddress(manifest, error);
      if (!path) throw explained(plan, error);
      shortfalls.push(`Its ${path}, ${valueAt(manifest, path) as string}, is not free, so it gets another.`);
      manifest = applyFields(
        manifest,
        usesOf(path, manifest).map((use) => ({ path: use })),
      );
    }
  }
}

/** The path of a Service's node port or cluster IP, if the server cannot give it that one again. */
function takenAddress(manifest: KubeObject, error: ApiError): string | undefined {
  if (manifest.apiVersion !== "v1" || manifest.kind !== "Service") return undefined;
  const path = refusedField(error);
  const isAddress = typeof path === "string" && ADDRESS.test(path);
  return isAddress && valueAt(manifest, path) !== undefined ? path : undefined;
}

const ADDRESS = /^spec\.(clusterIP|healthCheckNodePort|ports\[\d+\]\.nodePort)$/;

function refusedField({ code, status, message }: ApiError): Json | undefined {
  // The server reports this one as an internal error, with no field.
  if (message.includes("failed to allocate requested HealthCheck NodePort"))
    return "spec.healthCheckNodePort";
  const field = code === 422 ? valueAt(status, "details.causes[0].field") : undefined;
  return field === "spec.clusterIPs" ? "spec.clusterIP" : field;
}

/** Every field that asks for this address. TCP and UDP can share a node port, and either would claim it for both. */
function usesOf(path: string, service: KubeObject): string[] {
  if (path === "spec.clusterIP") return [path, "spec.clusterIPs"];
  if (!path.endsWith(".nodePort")) return [path];
  return (valueAt(service, "spec.ports") as Json[])
    .map((_, i) => `spec.ports[${i}].nodePort`)
    .filter((other) => valueAt(service, other) === valueAt(service, path));
}

/** The server's own words for these would send the user looking in the wrong place. */
function explained(plan: RevertPlan, error: ApiError): Error {
  const details = error.status?.details;
  if (error.code === 404 && isJsonObject(details) && details.kind === "namespaces") {
    const hint = `Bring that back first: \`spoor log ns/${plan.namespace}\` shows its deletion.`;
    return refusal(plan, `the namespace ${plan.namespace} does not exist`, hint);
  }
  if (error.code === 404) {
    const hint = "If its CustomResourceDefinition was deleted too, bring that back first.";
    return refusal(plan, `the cluster does not serve ${plan.kind} in ${plan.apiVersion}`, hint);
  }
  if (error.code === 400 || error.code === 422) {
    const hint = "`spoor get --at TIME --clean` gives the manifest, to mend and apply by hand.";
    return refusal(plan, `the server does not accept the object as it was: ${error.message}`, hint);
  }
  return error;
}
