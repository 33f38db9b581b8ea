import { groupOf } from "./object.ts";
import type { Resource } from "./resource.ts";

/** Each row is a kind and its short names. Where two groups share a name, the earlier one wins, as in kubectl. */
const KINDS: Record<string, { namespaced?: string[]; cluster?: string[] }> = {
  v1: {
    namespaced: [
      "Pod po",
      "Service svc",
      "ConfigMap cm",
      "Secret",
      "Endpoints ep",
      "Event ev",
      "LimitRange limits",
      "PersistentVolumeClaim pvc",
      "PodTemplate",
      "ReplicationController rc",
      "ResourceQuota quota",
      "ServiceAccount sa",
    ],
    cluster: ["Namespace ns", "Node no", "PersistentVolume pv"],
  },
  "apps/v1": {
    namespaced: [
      "Deployment deploy",
      "DaemonSet ds",
      "ReplicaSet rs",
      "StatefulSet sts",
      "ControllerRevision",
    ],
  },
  "batch/v1": { namespaced: ["Job", "CronJob cj"] },
  "autoscaling/v2": { namespaced: ["HorizontalPodAutoscaler hpa"] },
  "networking.k8s.io/v1": {
    namespaced: ["Ingress ing", "NetworkPolicy netpol"],
    cluster: ["IngressClass", "IPAddress ip", "ServiceCIDR"],
  },
  "policy/v1": { namespaced: ["PodDisruptionBudget pdb"] },
  "rbac.authorization.k8s.io/v1": {
    namespaced: ["Role", "RoleBinding"],
    cluster: ["ClusterRole", "ClusterRoleBinding"],
  },
  "storage.k8s.io/v1": {
    namespaced: ["CSIStorageCapacity"],
    cluster: ["StorageClass sc", "CSIDriver", "CSINode", "VolumeAttachment", "VolumeAttributesClass vac"],
  },
  "admissionregistration.k8s.io/v1": {
    cluster: [
      "MutatingWebhookConfiguration",
      "ValidatingWebhookConfiguration",
      "ValidatingAdmissionPolicy",
      "ValidatingAdmissionPolicyBinding",
    ],
  },
  "apiextensions.k8s.io/v1": { cluster: ["CustomResourceDefinition crd crds"] },
  "apiregistration.k8s.io/v1": { cluster: ["APIService"] },
  "certificates.k8s.io/v1": { cluster: ["CertificateSigningRequest csr"] },
  "coordination.k8s.io/v1": { namespaced: ["Lease"] },
  "discovery.k8s.io/v1": { namespaced: ["EndpointSlice"] },
  "events.k8s.io/v1": { namespaced: ["Event ev"] },
  "flowcontrol.apiserver.k8s.io/v1": { cluster: ["FlowSchema", "PriorityLevelConfiguration"] },
  "node.k8s.io/v1": { cluster: ["RuntimeClass"] },
  "resource.k8s.io/v1": {
    namespaced: ["ResourceClaim", "ResourceClaimTemplate"],
    cluster: ["DeviceClass", "ResourceSlice"],
  },
  "scheduling.k8s.io/v1": { cluster: ["PriorityClass pc"] },
};

const IN_ALL = new Set([
  "Pod",
  "Service",
  "ReplicationController",
  "Deployment",
  "DaemonSet",
  "ReplicaSet",
  "StatefulSet",
  "Job",
  "CronJob",
  "HorizontalPodAutoscaler",
]);

/** Stands in for discovery where there is none, as in an archive made by `import`. */
export const BUILT_IN_RESOURCES: Resource[] = Object.entries(KINDS).flatMap(([apiVersion, rows]) => [
  ...(rows.namespaced ?? []).map((row) => fromRow(apiVersion, row, true)),
  ...(rows.cluster ?? []).map((row) => fromRow(apiVersion, row, false)),
]);

function fromRow(apiVersion: string, row: string, namespaced: boolean): Resource {
  const [kind = "", ...shortNames] = row.split(" ");
  const categories = IN_ALL.has(kind) ? ["all"] : [];
  return { ...guessResource(apiVersion, kind), namespaced, shortNames, categories };
}

/** The names that follow from a kind by convention. */
export function guessResource(apiVersion: string, kind: string): Resource {
  const singular = kind.toLowerCase();
  return {
    group: groupOf(apiVersion),
    version: apiVersion.slice(apiVersion.indexOf("/") + 1),
    plural: pluralOf(singular),
    singular,
    kind,
    namespaced: true,
    shortNames: [],
    categories: [],
  };
}

function pluralOf(singular: string): string {
  if (singular.endsWith("endpoints")) return singular;
  if (/(s|x|z|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}
