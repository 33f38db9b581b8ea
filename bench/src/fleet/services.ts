import type { App, Container, Fields, Pod, Release, Service } from "./model.ts";
import { at, type Random, times, WORDS } from "./random.ts";

export function createService(random: Random, index: number): Service {
  const name = `${random.word()}-${random.word()}-${index}`;
  const containers = [createContainer(random, "app", random.int(2, 10))];
  if (random.chance(0.2)) containers.push(createContainer(random, "proxy", 1));
  return { name, namespace: `team-${at(WORDS, index % 25)}`, containers };
}

export function createRelease(random: Random, name: string): Release {
  const tag = `v${random.int(1, 9)}.${random.int(0, 40)}.${random.int(0, 99)}-${random.hex(7)}`;
  return { image: `registry.example.com/${name}:${tag}`, digest: random.hex(64) };
}

export function byDigest(image: string, digest: string): string {
  return `${image.split(":")[0]}@sha256:${digest}`;
}

export function podTemplate(app: Service & Pick<App, "labels" | "release">): {
  metadata: Fields;
  spec: Pod["spec"];
} {
  const imageOf = ({ name }: Container): string =>
    name === "app" ? app.release.image : "docker.io/envoyproxy/envoy:v1.31.2";
  return {
    metadata: { labels: { ...app.labels } },
    spec: {
      containers: app.containers.map((container) => ({ ...container, image: imageOf(container) })),
      restartPolicy: "Always",
      terminationGracePeriodSeconds: 30,
      dnsPolicy: "ClusterFirst",
      serviceAccountName: app.name,
      securityContext: {},
      schedulerName: "default-scheduler",
    },
  };
}

function createContainer(random: Random, name: string, variables: number): Container {
  return {
    name,
    image: "",
    ports: [{ name: "http", containerPort: random.int(3000, 9999), protocol: "TCP" }],
    env: times(variables, (i) => ({
      name: `${random.word()}_${random.word()}_${i}`.toUpperCase(),
      value: random.settingValue(),
    })),
    resources: {
      limits: { memory: `${random.int(1, 32) * 128}Mi` },
      requests: { cpu: `${random.int(1, 40) * 50}m`, memory: `${random.int(1, 16) * 64}Mi` },
    },
    readinessProbe: {
      httpGet: { path: `/${random.word()}/healthz`, port: "http", scheme: "HTTP" },
      timeoutSeconds: 1,
      periodSeconds: random.int(5, 30),
      successThreshold: 1,
      failureThreshold: 3,
    },
    terminationMessagePath: "/dev/termination-log",
    terminationMessagePolicy: "File",
    imagePullPolicy: "IfNotPresent",
  };
}
