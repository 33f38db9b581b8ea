import { type App, CONTROLLER, type TimedWrite, type Workload, type World } from "./model.ts";
import { createObject, manageStatus, ownedBy, setCondition, step, timestamp } from "./objects.ts";
import { startPod, stopPod } from "./pods.ts";
import { at } from "./random.ts";
import { createRelease, podTemplate } from "./services.ts";

export function* rollOut(world: World, app: App): Generator<TimedWrite> {
  const { random } = world;
  const { deployment, replicaSets } = app;
  const old = at(replicaSets, -1);
  app.release = createRelease(random, app.name);
  deployment.spec.template = podTemplate(app);
  deployment.metadata.generation++;
  const cause = `CHG-${random.int(100_000, 999_999)} ${random.word()} ${random.word()}`;
  deployment.metadata.annotations["kubernetes.io/change-cause"] = cause;
  const user = random.chance(0.7) ? undefined : random.pick(world.users);
  yield { ...step(world, "MODIFIED", deployment), user };

  const next = addReplicaSet(world, app);
  yield step(world, "ADDED", next);
  for (let left = app.pods.length; left > 0; left--) {
    yield* startPod(world, app);
    yield resize(world, next, 1);
    yield* stopPod(world, app);
    yield resize(world, old, -1);
    yield reportProgress(world, app);
  }
  for (const oldest of replicaSets.splice(0, replicaSets.length - 2)) yield step(world, "DELETED", oldest);
}

export function* scale(world: World, app: App): Generator<TimedWrite> {
  const by = app.pods.length <= 2 || (app.pods.length < 11 && world.random.chance(0.5)) ? 1 : -1;
  app.deployment.spec.replicas += by;
  app.deployment.metadata.generation++;
  yield step(world, "MODIFIED", app.deployment);
  yield* by > 0 ? startPod(world, app) : stopPod(world, app);
  yield resize(world, at(app.replicaSets, -1), by);
  yield reportProgress(world, app);
}

export function addReplicaSet(world: World, app: App): Workload {
  const hash = world.random.suffix(10);
  const labels = { ...app.labels, "pod-template-hash": hash };
  const metadata = {
    name: `${app.name}-${hash}`,
    namespace: app.namespace,
    generation: 1,
    labels,
    annotations: { "deployment.kubernetes.io/revision": `${++app.revision}` },
    ownerReferences: ownedBy(app.deployment),
  };
  const spec = { replicas: 0, selector: { matchLabels: labels }, template: podTemplate(app) };
  const header = { apiVersion: "apps/v1", kind: "ReplicaSet", manager: CONTROLLER };
  const replicaSet = createObject(world, header, metadata, { spec, status: { replicas: 0 } });
  app.replicaSets.push(replicaSet);
  return replicaSet;
}

export function resize(world: World, replicaSet: Workload, by: number): TimedWrite {
  const replicas = (replicaSet.spec.replicas += by);
  replicaSet.status = {
    replicas,
    fullyLabeledReplicas: replicas,
    readyReplicas: replicas,
    availableReplicas: replicas,
    observedGeneration: ++replicaSet.metadata.generation,
  };
  manageStatus(world, replicaSet, CONTROLLER, replicaSet.status);
  return step(world, "MODIFIED", replicaSet);
}

export function reportProgress(world: World, { deployment, replicaSets, pods }: App): TimedWrite {
  const { status } = deployment;
  const newest = at(replicaSets, -1);
  Object.assign(status, {
    observedGeneration: deployment.metadata.generation,
    replicas: pods.length,
    updatedReplicas: newest.spec.replicas,
    readyReplicas: pods.length,
    availableReplicas: pods.length,
  });
  setCondition(world, status, "Available", "True", {
    reason: "MinimumReplicasAvailable",
    message: "Deployment has minimum availability.",
  });
  setCondition(world, status, "Progressing", "True", {
    lastUpdateTime: timestamp(world),
    reason: "ReplicaSetUpdated",
    message: `ReplicaSet "${newest.metadata.name}" is progressing.`,
  });
  manageStatus(world, deployment, CONTROLLER, status);
  return step(world, "MODIFIED", deployment);
}
