import {
  type App,
  type ContainerStatus,
  CONTROLLER,
  type Fields,
  type Pod,
  type TimedWrite,
  type World,
} from "./model.ts";
import { createObject, manageStatus, ownedBy, setCondition, step, timestamp } from "./objects.ts";
import { at } from "./random.ts";
import { byDigest, podTemplate } from "./services.ts";

export function* startPod(world: World, app: App): Generator<TimedWrite> {
  const volume = `kube-api-access-${world.random.suffix(5)}`;
  const node = world.random.pick(app.cluster.nodes);
  const pod = createPod(world, app);
  admit(pod, volume);
  yield step(world, "ADDED", pod);

  pod.spec.nodeName = node.metadata.name;
  setCondition(world, pod.status, "PodScheduled", "True", { lastProbeTime: null });
  yield step(world, "MODIFIED", pod);

  const hostIP = at(node.status.addresses, 0).address;
  const containerStatuses = pod.spec.containers.map(({ name, image }) => ({
    name,
    state: { waiting: { reason: "ContainerCreating" } },
    lastState: {},
    ready: false,
    restartCount: 0,
    image,
    imageID: "",
    started: false,
  }));
  Object.assign(pod.status, {
    hostIP,
    hostIPs: [{ ip: hostIP }],
    startTime: timestamp(world),
    containerStatuses,
  });
  setCondition(world, pod.status, "Initialized", "True", { lastProbeTime: null });
  setReady(world, pod, false);
  yield reportStatus(world, pod, 15_000);

  const podIP = world.random.ip();
  Object.assign(pod.status, { phase: "Running", podIP, podIPs: [{ ip: podIP }] });
  for (const container of containerStatuses) {
    run(world, container);
    container.imageID = byDigest(container.image, app.release.digest);
  }
  yield reportStatus(world, pod, 20_000);

  setReady(world, pod, true);
  app.pods.push(pod);
  yield reportStatus(world, pod);
}

export function* stopPod(world: World, app: App): Generator<TimedWrite> {
  const pod = at(app.pods.splice(0, 1), 0);
  Object.assign(pod.metadata, { deletionTimestamp: timestamp(world), deletionGracePeriodSeconds: 30 });
  yield step(world, "MODIFIED", pod, 10_000);

  for (const container of pod.status.containerStatuses ?? []) {
    Object.assign(container, {
      state: exited(world, container, { exitCode: 0, reason: "Completed" }),
      started: false,
    });
  }
  pod.status.phase = "Succeeded";
  setReady(world, pod, false);
  yield reportStatus(world, pod);

  pod.metadata.deletionGracePeriodSeconds = 0;
  yield step(world, "DELETED", pod);
}

const CRASHES = [
  { exitCode: 137, reason: "OOMKilled" },
  { exitCode: 1, reason: "Error" },
];

export function* crashPod(world: World, app: App): Generator<TimedWrite> {
  const pod = world.random.pick(app.pods);
  const container = at(pod.status.containerStatuses ?? [], 0);
  container.state = container.lastState = exited(world, container, world.random.pick(CRASHES));
  setReady(world, pod, false);
  yield reportStatus(world, pod, 30_000);

  run(world, container);
  container.restartCount++;
  setReady(world, pod, true);
  yield reportStatus(world, pod);
}

function createPod(world: World, app: App): Pod {
  const owner = at(app.replicaSets, -1);
  const generateName = `${owner.metadata.name}-`;
  const metadata = {
    name: generateName + world.random.suffix(5),
    namespace: app.namespace,
    generateName,
    labels: owner.metadata.labels,
    ownerReferences: ownedBy(owner),
  };
  const body = { spec: podTemplate(app).spec, status: { phase: "Pending", qosClass: "Burstable" } };
  return createObject(world, { apiVersion: "v1", kind: "Pod", manager: CONTROLLER }, metadata, body);
}

/** What admission adds, which no manager owns. */
function admit({ spec }: Pod, volume: string): void {
  const mountPath = "/var/run/secrets/kubernetes.io/serviceaccount";
  for (const container of spec.containers)
    container.volumeMounts = [{ name: volume, readOnly: true, mountPath }];
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
  ];
  spec.volumes = [{ name: volume, projected: { sources, defaultMode: 420 } }];
  spec.tolerations = ["not-ready", "unreachable"].map((taint) => ({
    key: `node.kubernetes.io/${taint}`,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 300,
  }));
}

function reportStatus(world: World, pod: Pod, maxDelayMs?: number): TimedWrite {
  const { conditions, podIPs, ...rest } = pod.status;
  const atomic = Object.fromEntries(Object.keys(rest).map((key) => [key, 1]));
  manageStatus(world, pod, "kubelet", { conditions, podIPs, ...atomic });
  return step(world, "MODIFIED", pod, maxDelayMs);
}

function setReady(world: World, { status }: Pod, ready: boolean): void {
  for (const container of status.containerStatuses ?? []) container.ready = ready;
  const why = ready ? {} : { reason: "ContainersNotReady", message: "containers with unready status: [app]" };
  for (const type of ["Ready", "ContainersReady"]) {
    setCondition(world, status, type, ready ? "True" : "False", { lastProbeTime: null, ...why });
  }
}

function run(world: World, container: ContainerStatus): void {
  container.state = { running: { startedAt: timestamp(world) } };
  container.containerID = `containerd://${world.random.hex(64)}`;
  container.started = true;
}

function exited(world: World, { state, containerID }: ContainerStatus, how: Fields): Fields {
  return {
    terminated: { ...how, startedAt: state.running?.startedAt, finishedAt: timestamp(world), containerID },
  };
}
