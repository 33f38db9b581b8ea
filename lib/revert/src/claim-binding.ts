import { isJsonObject } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { valueAt } from "@spoor/core/paths/path";
import type { LiveCluster } from "./live-cluster.ts";

/**
 * The server accepts any claim, even one that will be Pending for ever. A volume remembers its claim by uid, and a
 * recreated claim has a new one. Spoor does not edit the volume itself, as that decides who gets the data.
 */
export async function whyClaimCannotBind(claim: KubeObject, cluster: LiveCluster): Promise<string[]> {
  const name = valueAt(claim, "spec.volumeName");
  if (claim.apiVersion !== "v1" || claim.kind !== "PersistentVolumeClaim" || typeof name !== "string")
    return [];
  const volume = await cluster.readIfAllowed({ apiVersion: "v1", resource: "persistentvolumes", name });
  const release = `kubectl patch pv ${name} -p '{"spec":{"claimRef":{"uid":null,"resourceVersion":null}}}'`;
  if (volume === "forbidden") {
    return [
      `You may not read the volume ${name}, so Spoor cannot tell whether the claim will bind. If it stays Pending, ask for: ${release}`,
    ];
  }
  const never = `The claim cannot bind: the volume ${name}`;
  const startEmpty = "For a new, empty volume, create the claim without spec.volumeName.";
  if (!volume)
    return [`${never} no longer exists. If its storage does, revert its deletion too. ${startEmpty}`];
  if (volume.metadata.deletionTimestamp) return [`${never} is being deleted. ${startEmpty}`];

  const holder = valueAt(volume, "spec.claimRef");
  if (!isJsonObject(holder)) return [];
  if (holder.namespace !== claim.metadata.namespace || holder.name !== claim.metadata.name)
    return [
      `${never} has gone to the claim ${holder.namespace as string}/${holder.name as string}. ${startEmpty}`,
    ];
  if (!holder.uid) return [];
  const policy = valueAt(volume, "spec.persistentVolumeReclaimPolicy");
  return policy === "Retain"
    ? [`${never} still holds the deleted claim's uid in its claimRef. To let it bind, run: ${release}`]
    : [`${never} is Released, and its reclaim policy, ${policy as string}, erases it. ${startEmpty}`];
}
