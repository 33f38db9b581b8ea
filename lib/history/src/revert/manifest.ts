import { applyFields } from "@spoor/core/diff/apply-fields";
import { cleanObject, isAuthored } from "@spoor/core/objects/clean";
import type { KubeObject } from "@spoor/core/objects/object";
import { valueAt } from "@spoor/core/paths/path";
import type { Entry } from "../entry.ts";

/** The cluster usually assigns these. If the author chose one, as for a cluster's DNS, clients are set up with it. */
const SERVICE_ADDRESSES = ["clusterIP", "clusterIPs", "healthCheckNodePort"];

/** What to create in order to bring a deleted object back, in the cluster that it was in. */
export async function manifestOf(deletion: Entry): Promise<KubeObject> {
  const last = await deletion.object();
  const { finalizers } = (await atRequest(deletion, last)).metadata;
  const manifest = cleanObject(finalizers ? { ...last, metadata: { ...last.metadata, finalizers } } : last);
  const chosen = (last.kind === "Service" ? SERVICE_ADDRESSES : []).filter((field) =>
    isAuthored(last, ["spec", field]),
  );
  return applyFields(
    manifest,
    chosen.map((field) => ({ path: `spec.${field}`, after: valueAt(last, ["spec", field]) })),
  );
}

/** The object when its deletion was asked for. It then still had the finalizers that were cleared to let it go. */
async function atRequest(deletion: Entry, last: KubeObject): Promise<KubeObject> {
  if (!last.metadata.deletionTimestamp) return last;
  for (let entry = await deletion.previous(); entry; entry = await entry.previous())
    if (entry.paths.includes("metadata.deletionTimestamp") && !(await isStillLeaving(await entry.previous())))
      return entry.object();
  return last;
}

/** A second request with a shorter grace period moves the timestamp, so the first one is further back. */
async function isStillLeaving(entry: Entry | undefined): Promise<boolean> {
  return Boolean((await entry?.object())?.metadata.deletionTimestamp);
}
