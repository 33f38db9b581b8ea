import { createIgnoreRules, withoutIgnored } from "../diff/ignore.ts";
import { isJsonObject } from "../general/json.ts";
import type { KubeObject } from "./object.ts";
import type { PathRule } from "../paths/path-rules.ts";

const JOB_LABELS = ["controller-uid", "batch.kubernetes.io/controller-uid"];

/** What the cluster fills in. It would be refused, or wrong, in a new object or in another cluster. */
export const ASSIGNED_BY_CLUSTER: readonly PathRule[] = [
  {
    paths: [
      "status",
      "metadata.uid",
      "metadata.creationTimestamp",
      "metadata.deletionTimestamp",
      "metadata.deletionGracePeriodSeconds",
      // An owner is named by its uid, and the garbage collector deletes an object whose owner is gone.
      "metadata.ownerReferences",
      'metadata.annotations["deployment.kubernetes.io/revision"]',
      'metadata.annotations["deprecated.daemonset.template.generation"]',
    ],
  },
  { kind: "services", paths: ["spec.clusterIP", "spec.clusterIPs", "spec.healthCheckNodePort"] },
  { kind: "persistentvolumeclaims", paths: ['metadata.annotations["pv.kubernetes.io/*"]'] },
  { kind: "persistentvolumes", paths: ["spec.claimRef.uid", "spec.claimRef.resourceVersion"] },
  {
    kind: "jobs.batch",
    paths: ["metadata.labels", "spec.selector.matchLabels", "spec.template.metadata.labels"].flatMap(
      (labels) => JOB_LABELS.map((label) => `${labels}["${label}"]`),
    ),
  },
];

const rules = createIgnoreRules(ASSIGNED_BY_CLUSTER, { cluster: "" });

/** The object as a manifest that `kubectl apply` accepts. */
export function cleanObject(object: KubeObject): KubeObject {
  const clean = withoutIgnored(object, rules);
  // Of all cluster IPs, this one is the author's choice.
  const isHeadless =
    object.kind === "Service" && isJsonObject(object.spec) && object.spec.clusterIP === "None";
  return isHeadless && isJsonObject(clean.spec)
    ? { ...clean, spec: { ...clean.spec, clusterIP: "None" } }
    : clean;
}
