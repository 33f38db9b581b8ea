/** One or more objects of each built-in kind that people create, for the namespace `kinds`. */
import type { Cluster } from "./servers/kubernetes.ts";

interface Sample {
  manifest: { apiVersion: string; kind: string; metadata: { name: string } };
  /** What happens to it in its life, and leaves fields that a create refuses. */
  afterwards?: (cluster: Cluster) => Promise<unknown>;
  /** What is still wrong when it has been brought back. */
  shortfall?: string;
}

function sample(
  type: string,
  name: string,
  { afterwards, shortfall, ...fields }: Omit<Sample, "manifest"> & Record<string, unknown>,
): Sample {
  const [apiVersion, kind] = type.split(" ") as [string, string];
  return { manifest: { apiVersion, kind, metadata: { name }, ...fields }, afterwards, shortfall };
}

const PODS = "/api/v1/namespaces/kinds/pods";
const containers = [{ name: "main", image: "app:1" }];
const labels = { app: "sample" };
const workload = {
  selector: { matchLabels: labels },
  template: { metadata: { labels }, spec: { containers } },
};
const job = { template: { spec: { containers, restartPolicy: "Never" } } };
const ports = [{ port: 80 }];
const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["get"] }];
const binding = {
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "view" },
  subjects: [{ kind: "User", name: "carol" }],
};
const RBAC = "rbac.authorization.k8s.io/v1";
const ADMISSION = "admissionregistration.k8s.io/v1";
// These have no rules, so they are never called.
const webhooks = [
  {
    name: "hook.example.io",
    clientConfig: { url: "https://127.0.0.1:1/" },
    sideEffects: "None",
    admissionReviewVersions: ["v1"],
  },
];

export const BUILT_IN_OBJECTS: Sample[] = [
  sample("v1 Pod", "debugged", {
    spec: { containers },
    async afterwards({ request }: Cluster) {
      const placement = { metadata: { name: "debugged" }, target: { name: "node-1" } };
      await request("POST", `${PODS}/debugged/binding`, { body: placement });
      const ephemeralContainers = [{ name: "debugger", image: "shell:1" }];
      await request("PATCH", `${PODS}/debugged/ephemeralcontainers`, {
        body: { spec: { ephemeralContainers } },
      });
    },
  }),
  sample("v1 Pod", "pinned", { spec: { containers, nodeName: "node-1" } }),
  sample("v1 Service", "plain", { spec: { selector: labels, ports } }),
  sample("v1 Service", "fixed-address", { spec: { selector: labels, ports, clusterIP: "10.96.0.53" } }),
  sample("v1 Service", "headless", { spec: { selector: labels, clusterIP: "None" } }),
  sample("v1 Service", "balanced", {
    spec: { selector: labels, ports, type: "LoadBalancer", externalTrafficPolicy: "Local" },
  }),
  sample("v1 Service", "fixed-health-port", {
    spec: {
      selector: labels,
      ports,
      type: "LoadBalancer",
      externalTrafficPolicy: "Local",
      healthCheckNodePort: 30053,
    },
  }),
  sample("v1 Service", "unselective", { spec: { ports }, shortfall: "Endpoints" }),
  sample("v1 Service", "alias", { spec: { type: "ExternalName", externalName: "db.example.io" } }),
  sample("v1 Endpoints", "by-hand", { subsets: [{ addresses: [{ ip: "10.1.0.1" }], ports }] }),
  sample("v1 ConfigMap", "frozen", { immutable: true, binaryData: { k: "AAEC" } }),
  sample("v1 ServiceAccount", "robot", { imagePullSecrets: [{ name: "registry" }] }),
  sample("v1 LimitRange", "bounds", {
    spec: { limits: [{ type: "PersistentVolumeClaim", max: { storage: "9Gi" } }] },
  }),
  sample("v1 ResourceQuota", "quota", { spec: { hard: { secrets: "9" } } }),
  sample("v1 PersistentVolumeClaim", "unbound", { spec: { ...claim, storageClassName: "none" } }),
  sample("v1 PersistentVolume", "spare", {
    spec: { accessModes: ["ReadOnlyMany"], capacity: { storage: "1Gi" }, hostPath: { path: "/nowhere" } },
  }),
  sample("v1 PodTemplate", "mould", { template: workload.template }),
  sample("v1 ReplicationController", "legacy", { spec: { template: workload.template } }),
  sample("v1 Node", "node-2", { spec: { podCIDR: "10.2.0.0/24", unschedulable: true } }),
  sample("apps/v1 Deployment", "stateless", { spec: workload }),
  sample("apps/v1 ReplicaSet", "replicas", { spec: workload }),
  sample("apps/v1 DaemonSet", "agent", { spec: workload }),
  sample("apps/v1 StatefulSet", "stateful", {
    spec: { ...workload, replicas: 0, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim }] },
  }),
  sample("batch/v1 Job", "task", { spec: job }),
  sample("batch/v1 Job", "indexed", { spec: { ...job, completions: 2, completionMode: "Indexed" } }),
  sample("batch/v1 Job", "own-selector", {
    spec: {
      manualSelector: true,
      selector: { matchLabels: { "controller-uid": "mine" } },
      template: { ...job.template, metadata: { labels: { "controller-uid": "mine" } } },
    },
  }),
  sample("batch/v1 CronJob", "yearly", {
    spec: { schedule: "@yearly", suspend: true, jobTemplate: { spec: job } },
  }),
  sample("autoscaling/v2 HorizontalPodAutoscaler", "scaler", {
    spec: { maxReplicas: 3, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "none" } },
  }),
  sample("policy/v1 PodDisruptionBudget", "budget", {
    spec: { minAvailable: 1, selector: workload.selector },
  }),
  sample("networking.k8s.io/v1 Ingress", "door", {
    spec: { defaultBackend: { service: { name: "plain", port: { number: 80 } } } },
  }),
  sample("networking.k8s.io/v1 IngressClass", "doors", { spec: { controller: "example.io/doors" } }),
  sample("networking.k8s.io/v1 NetworkPolicy", "closed", {
    spec: { podSelector: {}, policyTypes: ["Ingress"] },
  }),
  sample("discovery.k8s.io/v1 EndpointSlice", "slice", {
    addressType: "IPv4",
    endpoints: [{ addresses: ["10.1.0.1"] }],
  }),
  sample(`${RBAC} Role`, "pod-reader", { rules }),
  sample(`${RBAC} RoleBinding`, "viewers", binding),
  sample(`${RBAC} ClusterRole`, "gathered", {
    aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] },
  }),
  sample(`${RBAC} ClusterRoleBinding`, "all-viewers", binding),
  sample("storage.k8s.io/v1 StorageClass", "fast", { provisioner: "example.io/disks" }),
  sample("storage.k8s.io/v1 CSIDriver", "disks.example.io", { spec: { attachRequired: false } }),
  sample("scheduling.k8s.io/v1 PriorityClass", "urgent", { value: 1000 }),
  sample("node.k8s.io/v1 RuntimeClass", "sandbox", { handler: "runsc" }),
  sample("resource.k8s.io/v1 DeviceClass", "gpus", { spec: {} }),
  sample("resource.k8s.io/v1 ResourceClaim", "gpu", {
    spec: { devices: { requests: [{ name: "one", exactly: { deviceClassName: "gpus" } }] } },
  }),
  sample("flowcontrol.apiserver.k8s.io/v1 FlowSchema", "flow", {
    spec: { priorityLevelConfiguration: { name: "workload-low" } },
  }),
  sample(`${ADMISSION} ValidatingWebhookConfiguration`, "validator", { webhooks }),
  sample(`${ADMISSION} MutatingWebhookConfiguration`, "mutator", { webhooks }),
  sample(`${ADMISSION} ValidatingAdmissionPolicy`, "policy", {
    spec: {
      matchConstraints: {
        resourceRules: [
          { apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] },
        ],
      },
      validations: [{ expression: "true" }],
    },
  }),
  sample("apiregistration.k8s.io/v1 APIService", "v1.local.example.io", {
    spec: { group: "local.example.io", version: "v1", groupPriorityMinimum: 1, versionPriority: 1 },
  }),
  sample("apiextensions.k8s.io/v1 CustomResourceDefinition", "gadgets.example.io", {
    spec: {
      group: "example.io",
      scope: "Cluster",
      names: { kind: "Gadget", plural: "gadgets" },
      versions: [
        { name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } },
      ],
    },
    shortfall: "do not come back with it",
  }),
];
