/** A made-up fleet's watch events, the same for the same seed. Changing any draw changes every benchmark. */
import { createWriteStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import { isoTime } from "@spoor/core/general/clock";
import { deploy, editConfig, objectsOf, reconcile } from "./apps.ts";
import type { Cluster, FleetObject, ManagedApp, TimedWrite, World } from "./model.ts";
import { createNode, reportNodeStatus } from "./nodes.ts";
import { crashPod } from "./pods.ts";
import { at, Random, times } from "./random.ts";
import { createService } from "./services.ts";
import { rollOut, scale } from "./workloads.ts";

export interface FleetOptions {
  events: number;
  /** Each starts with about 2,500 objects, and all are listed before anything changes. */
  clusters?: number;
  appsPerCluster?: number;
  seed?: number;
}

export interface SavedFleetOptions extends FleetOptions {
  /** Of each cluster, under other names. The generator keeps every object, so it cannot hold a wide fleet itself. */
  copies?: number;
}

export interface FleetEvent {
  time: number;
  cluster: string;
  type: TimedWrite["type"];
  /** The object. */
  json: string;
  /** Set when a person made the write. */
  user?: string | undefined;
}

const MEAN_GAP_MS = 7000;

/** A hundred entries, so each count is a percentage. */
const ACTIVITIES = [
  ...times(9, () => rollOut),
  ...times(18, () => scale),
  ...times(5, () => crashPod),
  ...times(4, () => editConfig),
  ...times(32, () => reconcile),
  ...times(32, () => reportNodeStatus),
];

/** Writes a saved watch stream, as `spoor import` reads it. */
export async function writeFleet(file: string, options: SavedFleetOptions): Promise<void> {
  function* lines(): Generator<string> {
    for (const { time, cluster, type, json } of fleetEvents(options)) {
      const receivedAt = isoTime(time);
      for (const name of options.copies ? times(options.copies, (copy) => `${cluster}-${copy}`) : [cluster])
        yield `{"receivedAt":"${receivedAt}","cluster":"${name}","type":"${type}","object":${json}}\n`;
    }
  }
  await pipeline(lines, createWriteStream(file, { highWaterMark: 2 ** 20 }));
}

/** In time order: an ADDED for each object, then interleaved rollouts, scaling, crashes, heartbeats and edits. */
export function* fleetEvents({
  events,
  clusters = 20,
  appsPerCluster = 200,
  seed = 1,
}: FleetOptions): Generator<FleetEvent> {
  const random = new Random(seed);
  const users = times(60, (index) => `${random.word()}.${index}@example.com`);
  const services = times(1000, (index) => createService(random, index));
  const world: World = { random, users, services, now: Date.UTC(2026, 0, 1) };

  function* endlessly(): Generator<FleetEvent> {
    const apps: ManagedApp[] = [];
    for (let index = 0; index < clusters; index++) yield* addCluster(world, apps, index, appsPerCluster);
    yield* runActivities(world, apps);
  }

  let left = events;
  for (const event of endlessly()) {
    if (left-- <= 0) return;
    yield event;
  }
}

function* addCluster(
  world: World,
  apps: ManagedApp[],
  index: number,
  appCount: number,
): Generator<FleetEvent> {
  const { random, services } = world;
  const cluster: Cluster = {
    name: `${random.pick(["prod", "stage"])}-${random.pick(["us", "eu", "ap"])}-${index}`,
    version: random.int(1e6, 9e8),
    nodes: times(40, () => createNode(world)),
  };
  const objects: FleetObject[] = [...cluster.nodes];
  const first = random.int(0, services.length - 1);
  for (let n = 0; n < appCount; n++) {
    world.now += random.int(1, 1000);
    const app = deploy(world, at(services, (first + n) % services.length), cluster);
    // At a random place, since the first apps are the busy ones.
    apps.splice(random.int(0, apps.length), 0, app);
    objects.push(...objectsOf(app));
  }
  for (const object of objects.sort((a, b) => a.kind.localeCompare(b.kind, "en"))) {
    world.now++;
    yield observe(world, cluster, { type: "ADDED", object });
  }
}

/** Activities start at random moments, and an app has at most one at a time. */
function* runActivities(world: World, apps: ManagedApp[]): Generator<FleetEvent> {
  const { random } = world;
  const running = new Map<ManagedApp, { app: ManagedApp; dueAt: number; steps: Generator<TimedWrite> }>();
  for (let nextStart = world.now; ;) {
    const [due] = [...running.values()].sort((a, b) => a.dueAt - b.dueAt);
    if (!due || nextStart < due.dueAt) {
      const app = random.pickSkewed(apps);
      if (!running.has(app))
        running.set(app, { app, dueAt: nextStart, steps: random.pick(ACTIVITIES)(world, app) });
      nextStart += Math.ceil(-Math.log(1 - random.fraction()) * MEAN_GAP_MS);
      continue;
    }
    world.now = due.dueAt;
    const next = due.steps.next();
    if (next.done) {
      running.delete(due.app);
      continue;
    }
    due.dueAt += next.value.delayMs;
    yield observe(world, due.app.cluster, next.value);
  }
}

function observe(
  world: World,
  cluster: Cluster,
  { type, object, user }: Omit<TimedWrite, "delayMs">,
): FleetEvent {
  cluster.version += world.random.int(1, 400);
  object.metadata.resourceVersion = String(cluster.version);
  return { time: world.now, cluster: cluster.name, type, json: JSON.stringify(object), user };
}
