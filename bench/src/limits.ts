/** Single objects and requests that are as awkward as Kubernetes allows. None may stop the recorder. */
import { setTimeout as delay } from "node:timers/promises";
import { createClient } from "@spoor/client/api-client";
import type { JsonObject } from "@spoor/core/general/json";
import { Snapshot } from "@spoor/core/objects/snapshot";
import { createRedactor } from "@spoor/core/redaction/redactor";
import { AUDIT_EVENT } from "@spoor/core/testing/audit-event";
import { createCrd } from "@spoor/e2e/custom-types";
import { type Cluster, startCluster } from "@spoor/e2e/servers/kubernetes";
import { freePort } from "@spoor/e2e/servers/ports";
import { createUser, type Service } from "@spoor/e2e/spoor";
import type { Figure } from "./figure.ts";
import { cpuMsOf, usageOf } from "./usage.ts";

const TOKEN = "a-token-for-the-benchmark";
const BATCH_EVENTS = 400;
/** Each event holds the object twice, which makes a batch of 229 MiB. */
const VALUE_BYTES = 300_000;

export async function measure(): Promise<Figure[]> {
  const redaction: Figure = {
    measure: "Redaction of a Secret with 12,000 keys and labels, CPU",
    value: await redactionMs(12_000),
    unit: "ms",
    baseline: { name: "6,000", value: await redactionMs(6000) },
    goal: { ratio: 2.5 },
  };
  const cluster = await startCluster();
  try {
    const giants = `/apis/example.io/v1/namespaces/default/${await createCrd(cluster, "Giant")}`;
    await cluster.kubectl(["wait", "crd/giants.example.io", "--for=condition=Established"]);
    return [
      redaction,
      await peakOfUp(cluster, "20,000 edits below a key of 200 KB", (up) => editGiant(cluster, giants, up)),
      await peakOfUp(cluster, "an audit batch of 229 MiB", (_, evidence) => sendBatch(evidence)),
    ];
  } finally {
    await cluster.stop();
  }
}

function mappingOf(count: number, valueOf: (i: number) => string | number): JsonObject {
  return Object.fromEntries(Array.from({ length: count }, (_, i) => [`f${i}`, valueOf(i)]));
}

/** The least of three runs, so that warming up counts for neither size. */
async function redactionMs(keys: number): Promise<number> {
  const metadata = { name: "large", labels: mappingOf(keys, (i) => `label-${i}`) };
  const data = mappingOf(keys, (i) => Buffer.from(`password-${i}`).toString("base64"));
  const object = { apiVersion: "v1", kind: "Secret", metadata, data };
  const redactor = createRedactor({ key: Buffer.from("key"), cluster: "bench" });
  const times: number[] = [];
  while (times.length < 3)
    times.push(await cpuMsOf(() => redactor.redact(new Snapshot({ object }), object).text));
  return Math.min(...times);
}

async function peakOfUp(
  { kubeconfig }: Cluster,
  load: string,
  work: (up: Service, evidenceUrl: string) => Promise<void>,
): Promise<Figure> {
  const user = createUser();
  try {
    const address = `127.0.0.1:${await freePort()}`;
    const evidence = ["--evidence-listen", address, "--audit-token", TOKEN];
    const up = await user.serve(["up", "--kubeconfig", kubeconfig, "--resources", "cm,giants", ...evidence]);
    const baseline = { name: "idle", value: usageOf(up.pid).peakMiB };
    await work(up, `http://${address}`);
    const value = usageOf(up.pid).peakMiB;
    return {
      measure: `\`up\`, peak memory with ${load}`,
      value,
      unit: "MiB",
      baseline,
      goal: { value: 512 },
    };
  } finally {
    await user.cleanUp();
  }
}

async function editGiant(cluster: Cluster, path: string, up: Service): Promise<void> {
  const specOf = (n: number): JsonObject => ({ ["k".repeat(200_000)]: mappingOf(20_000, () => n) });
  const body = { apiVersion: "example.io/v1", kind: "Giant", metadata: { name: "giant" }, spec: specOf(0) };
  await cluster.request("POST", path, { body });
  await cluster.request("PATCH", `${path}/giant`, { body: { spec: specOf(1) } });
  const history = createClient({ server: up.url });
  while ((await history.changes({ name: "giant", type: "update", hunks: true })).items.length === 0)
    await delay(200);
}

async function sendBatch(evidenceUrl: string): Promise<void> {
  const items = Array.from({ length: BATCH_EVENTS }, (_, i) => {
    const metadata = {
      name: `large-${i}`,
      namespace: "default",
      uid: `uid-${i}`,
      resourceVersion: `${i + 1}`,
    };
    const object = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { file: "x".repeat(VALUE_BYTES) } };
    const objectRef = { resource: "configmaps", apiVersion: "v1", namespace: "default", name: metadata.name };
    const requestReceivedTimestamp = new Date().toISOString();
    const request = { auditID: `id-${i}`, verb: "update", objectRef, requestReceivedTimestamp };
    return { ...AUDIT_EVENT, ...request, requestObject: object, responseObject: object };
  });
  const body = JSON.stringify({ kind: "EventList", apiVersion: "audit.k8s.io/v1", items });
  const response = await fetch(`${evidenceUrl}/audit/${TOKEN}`, { method: "POST", body });
  if (!response.ok) throw new Error(`the batch was refused: ${await response.text()}`);
}
