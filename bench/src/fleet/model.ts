/** Only the fields that the generator reads back are named. */
import type { Random } from "./random.ts";

export type Fields = Record<string, unknown>;
type Labels = Record<string, string>;

export interface Metadata extends Fields {
  name: string;
  uid: string;
  resourceVersion: string;
  managedFields: (Fields & { manager: string; subresource: string | undefined })[];
}

export interface Status extends Fields {
  conditions?: (Fields & { type: string; status: string; lastTransitionTime: string })[];
}

export interface FleetObject<Meta = unknown> {
  kind: string;
  apiVersion: string;
  metadata: Metadata & Meta;
}

export interface Container extends Fields {
  name: string;
  image: string;
}

export interface ContainerStatus extends Container {
  state: Fields & { running?: { startedAt: string } };
  restartCount: number;
}

export interface Node extends FleetObject {
  status: Status & { addresses: (Fields & { address: string })[]; images: Fields[] };
}

export interface Pod extends FleetObject {
  spec: Fields & { containers: Container[] };
  status: Status & { containerStatuses?: ContainerStatus[] };
}

export interface Workload extends FleetObject<{ generation: number; labels: Labels; annotations: Labels }> {
  spec: Fields & { replicas: number };
  status: Status;
}

export interface ConfigMap extends FleetObject {
  data: { "app.yaml": string };
}

export interface Cluster {
  name: string;
  version: number;
  nodes: Node[];
}

/** A program, which many clusters may run. */
export interface Service {
  name: string;
  namespace: string;
  containers: Container[];
}

export interface Release {
  image: string;
  digest: string;
}

/** A service in one cluster. */
export interface App extends Service {
  cluster: Cluster;
  labels: Labels;
  release: Release;
  revision: number;
  deployment: Workload;
  replicaSets: Workload[];
  pods: Pod[];
  configs: ConfigMap[];
}

/** With the Argo CD Application that deploys it. */
export interface ManagedApp extends App {
  application: FleetObject & { status: Status };
}

export interface World {
  random: Random;
  now: number;
  users: string[];
  services: Service[];
}

/** One write, and how long its activity waits before the next. */
export interface TimedWrite {
  delayMs: number;
  type: "ADDED" | "MODIFIED" | "DELETED";
  object: FleetObject;
  /** Set when a person made the write. */
  user?: string | undefined;
}

export const CONTROLLER = "kube-controller-manager";
export const ARGO = "argocd-controller";
