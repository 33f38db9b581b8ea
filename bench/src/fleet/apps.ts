import {
  type App,
  ARGO,
  type Cluster,
  type ConfigMap,
  type FleetObject,
  type ManagedApp,
  type Service,
  type TimedWrite,
  type World,
} from "./model.ts";
import { createObject, manageStatus, step, timestamp } from "./objects.ts";
import { startPod } from "./pods.ts";
import { times } from "./random.ts";
import { createRelease, podTemplate } from "./services.ts";
import { addReplicaSet, reportProgress, resize } from "./workloads.ts";

/** A service that is already running, with one earlier revision. */
export function deploy(world: World, service: Service, cluster: Cluster): ManagedApp {
  const { name, namespace } = service;
  const replicas = world.random.int(2, 11);
  const labels = { "app.kubernetes.io/name": name, team: namespace };
  const released = { ...service, labels, release: createRelease(world.random, name) };
  const spec = {
    replicas,
    selector: { matchLabels: labels },
    template: podTemplate(released),
    strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: 1 } },
    revisionHistoryLimit: 1,
  };
  const header = { apiVersion: "apps/v1", kind: "Deployment", manager: ARGO };
  const metadata = { name, namespace, generation: 1, labels, annotations: {} };
  const deployment = createObject(world, header, metadata, { spec, status: {} });
  const app: App = { ...released, cluster, deployment, revision: 0, replicaSets: [], pods: [], configs: [] };

  addReplicaSet(world, app);
  const current = addReplicaSet(world, app);
  times(replicas, () => Array.from(startPod(world, app)));
  resize(world, current, replicas);
  reportProgress(world, app);
  app.configs = times(2, (index) => createConfig(world, app, index));
  return { ...app, application: createApplication(world, app) };
}

export function objectsOf(app: ManagedApp): FleetObject[] {
  return [app.deployment, ...app.replicaSets, ...app.pods, ...app.configs, app.application];
}

export function* editConfig(world: World, app: App): Generator<TimedWrite> {
  const config = world.random.pick(app.configs);
  const lines = config.data["app.yaml"].split("\n");
  lines[world.random.int(0, lines.length - 1)] = configLine(world);
  config.data["app.yaml"] = lines.join("\n");
  const user = world.random.pick(world.users);
  yield { ...step(world, "MODIFIED", config), user };
}

export function* reconcile(world: World, { application }: ManagedApp): Generator<TimedWrite> {
  const { status } = application;
  status.reconciledAt = timestamp(world);
  status.health = { status: world.random.chance(0.9) ? "Healthy" : "Degraded" };
  if (world.random.chance(0.2)) status.sync = { status: "Synced", revision: world.random.hex(40) };
  manageStatus(world, application, ARGO, status);
  yield step(world, "MODIFIED", application);
}

function configLine({ random }: World): string {
  return `${random.word()}.${random.word()}: ${random.settingValue()}`;
}

function createConfig(world: World, { name, namespace, labels }: App, index: number): ConfigMap {
  const lines = times(5 + Math.floor(world.random.fraction() ** 4 * 300), () => configLine(world));
  const metadata = { name: `${name}-config-${index}`, namespace, labels };
  const header = { apiVersion: "v1", kind: "ConfigMap", manager: "helm" };
  return createObject(world, header, metadata, { data: { "app.yaml": lines.join("\n") } });
}

function createApplication(world: World, { name, namespace, labels }: App): ManagedApp["application"] {
  const { random } = world;
  const source = { repoURL: `https://git.example.com/${name}.git`, path: "deploy", targetRevision: "main" };
  const resources = times(random.int(3, 15), (index) => ({
    name: `${name}-${random.word()}-${index}`,
    kind: random.pick(["Service", "Secret", "Ingress"]),
    namespace,
    status: "Synced",
  }));
  const header = { apiVersion: "argoproj.io/v1alpha1", kind: "Application", manager: ARGO };
  const body = { spec: { project: namespace, source }, status: { resources } };
  return createObject(world, header, { name, namespace, labels }, body);
}
