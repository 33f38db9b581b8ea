import type { App, Fields, Node, TimedWrite, World } from "./model.ts";
import { createObject, manageStatus, setCondition, step, timestamp } from "./objects.ts";
import { times } from "./random.ts";
import { byDigest, createRelease } from "./services.ts";

export function createNode(world: World): Node {
  const { random } = world;
  const address = random.ip();
  const name = `ip-${address.replaceAll(".", "-")}.ec2.internal`;
  const cpu = random.pick([8, 16, 32]);
  const capacity = {
    cpu: `${cpu}`,
    memory: `${cpu * 4_012_345}Ki`,
    pods: "110",
    "ephemeral-storage": "104845292Ki",
  };
  const labels = {
    "kubernetes.io/hostname": name,
    "kubernetes.io/arch": "amd64",
    "topology.kubernetes.io/zone": `us-east-1${random.pick(["a", "b", "c"])}`,
  };
  const spec = { providerID: `aws:///us-east-1/i-${random.hex(17)}` };
  const status = {
    capacity,
    allocatable: capacity,
    addresses: [
      { type: "InternalIP", address },
      { type: "Hostname", address: name },
    ],
    nodeInfo: {
      machineID: random.hex(32),
      systemUUID: random.uuid(),
      bootID: random.uuid(),
      kernelVersion: "6.1.112",
      containerRuntimeVersion: "containerd://1.7.22",
      kubeletVersion: "v1.31.2",
    },
    images: times(random.int(15, 30), () => pulledImage(world)),
  };
  const header = { apiVersion: "v1", kind: "Node", manager: "kubelet" };
  const node = createObject(world, header, { name, labels }, { spec, status });
  heartbeat(world, node);
  return node;
}

export function* reportNodeStatus(world: World, app: App): Generator<TimedWrite> {
  const { random } = world;
  const node = random.pick(app.cluster.nodes);
  if (random.chance(0.1)) node.status.images[random.int(0, 14)] = pulledImage(world);
  heartbeat(world, node);
  yield step(world, "MODIFIED", node);
}

function pulledImage({ random, services }: World): Fields {
  const { image, digest } = createRelease(random, random.pick(services).name);
  return { names: [byDigest(image, digest), image], sizeBytes: random.int(1e7, 9e8) };
}

function heartbeat(world: World, node: Node): void {
  for (const type of ["MemoryPressure", "DiskPressure", "PIDPressure", "Ready"]) {
    setCondition(world, node.status, type, type === "Ready" ? "True" : "False", {
      lastHeartbeatTime: timestamp(world),
      reason: `Kubelet${type}`,
      message: `kubelet is posting ${type} status`,
    });
  }
  manageStatus(world, node, "kubelet", { conditions: node.status.conditions, images: 1 });
}
