/** `npx tsx e2e/src/demo/record.ts` plays a bad afternoon on two real control planes, and saves what their collectors send. */
import { writeFile } from "node:fs/promises";
import { setTimeout as pause } from "node:timers/promises";
import { brotliCompressSync } from "node:zlib";
import { createKafkaSource } from "@spoor/bus/kafka/source";
import { silentLogger } from "@spoor/core/general/logger";
import { STUCK_AFTER_MS } from "@spoor/history/explain/stuck";
import { startKafka } from "../servers/kafka.ts";
import { startCluster } from "../servers/kubernetes.ts";
import { createUser } from "../spoor.ts";
import { runFakeKubelet } from "./fake-kubelet.ts";
import { SETTINGS, SHOP } from "./shop.ts";

const MACHINES = {
  gitops: "argocd/argocd-application-controller",
  scaler: "keda/keda-operator",
  backup: "velero/velero",
  kubelet: "kube-system/kubelet",
};
const user = createUser();
const kafka = await startKafka();
const ended = new AbortController();

async function openSite(name: string) {
  const cluster = await startCluster({ controllers: true, auditLevel: "RequestResponse" });
  const flags: Record<string, string[]> = {};
  for (const [role, account] of Object.entries(MACHINES)) {
    const [namespace, id] = account.split("/") as [string, string];
    if (namespace !== "kube-system") await cluster.kubectl(["create", "namespace", namespace]);
    await cluster.kubectl(["create", "serviceaccount", id, "-n", namespace]);
    await cluster.kubectl([
      "create",
      "clusterrolebinding",
      role,
      "--clusterrole=cluster-admin",
      `--serviceaccount=${namespace}:${id}`,
    ]);
    flags[role] = [
      `--token=${(await cluster.kubectl(["create", "token", id, "-n", namespace])).trim()}`,
      `--field-manager=${id}`,
    ];
  }
  await cluster.kubectl(["create", "namespace", "shop"]);
  await cluster.kubectl(["apply", "--server-side", "-n", "shop", "-f", "-", ...flags.gitops!], {
    input: JSON.stringify(SHOP),
  });
  void runFakeKubelet(cluster, "shop", flags.kubelet![0]!.slice("--token=".length), ended.signal);
  await cluster.kubectl([
    "wait",
    "--for=condition=Available",
    "deploy",
    "--all",
    "-n",
    "shop",
    "--timeout=2m",
  ]);

  const collect = () =>
    user.serve([
      "collector",
      "--cluster",
      name,
      "--brokers",
      kafka.broker,
      "--kubeconfig",
      cluster.kubeconfig,
      "--audit-file",
      cluster.auditLog,
      "--resources",
      "deploy,rs,pods,svc,cm,secrets",
      "-n",
      "shop",
    ]);
  /** The pauses give the timeline a shape. */
  async function act(seconds: number, who: string, words: string, patch?: object) {
    await pause(seconds * 1000);
    const args = [
      ...words.split(" "),
      "-n",
      "shop",
      ...(patch ? ["-p", JSON.stringify(patch)] : []),
      ...(flags[who] ?? []),
    ];
    await cluster.kubectl(args, { as: flags[who] ? "viewer" : (who as "alice") });
  }
  return { cluster, collect, act, collector: await collect() };
}

const [eu, us] = [await openSite("prod-eu"), await openSite("prod-us")];

await eu.act(2, "backup", "patch configmap old-catalog", {
  metadata: { finalizers: ["velero.io/snapshot"] },
});
await eu.act(4, "bob", "delete configmap old-catalog --wait=false");
const deletedAt = performance.now();

await pause(60_000);
await us.collector.stop();
await us.act(20, "bob", "patch configmap flags", { data: { "free-shipping": "off" } });
await us.cluster.restartApiServer();
us.collector = await us.collect();

for (const site of [eu, us])
  await site.act(30, "bob", "patch secret database", { stringData: { password: "nor-is-this-one" } });

// The pauses below add up to 49 s, and by their end the deletion must count as stuck.
await pause(Math.max(0, deletedAt + STUCK_AFTER_MS - 45_000 - performance.now()));
await eu.act(6, "bob", "patch configmap settings", {
  data: { "shop.ini": SETTINGS.replace("30s", "3s").replace("512", "2048") },
});
await eu.act(5, "alice", "delete deployment coupons");
for (const replicas of [4, 5, 4]) {
  await us.act(3, "scaler", "patch deployment checkout", { spec: { replicas } });
  await us.act(3, "gitops", "patch deployment checkout", { spec: { replicas: 2 } });
}
await eu.act(3, "alice", "patch configmap flags", { data: { "new-checkout": "on" } });
await eu.act(7, "gitops", "patch configmap flags", { data: { "new-checkout": "off" } });
await us.act(4, "bob", "scale deployment web --replicas=4");
await eu.act(6, "alice", "set image deployment/web app=ghcr.example/shop/web:1.5.0");
await eu.act(0, "alice", "rollout status deployment/web");
await pause(4000);
// A clean shutdown would be recorded, and the demo would show two stopped clusters.
await Promise.all([eu.collector.stop("SIGKILL"), us.collector.stop("SIGKILL")]);

const messages: [cluster: string, message: string][] = [];
const source = await createKafkaSource({
  brokers: [kafka.broker],
  topics: ["spoor.records"],
  group: "demo",
  flushIntervalMs: 500,
  logger: silentLogger,
});
const consuming = source.consume(
  async (batch) =>
    void messages.push(
      ...batch.map(({ key, value }): [string, string] => [key, Buffer.from(value).toString()]),
    ),
  ended.signal,
);
while (new Set(messages.map(([cluster]) => cluster)).size < 2 || source.status().lagRecords > 0)
  await pause(1000);
ended.abort();
await consuming;
await writeFile(
  new URL("../../../cli/demo/recording.json.br", import.meta.url),
  brotliCompressSync(JSON.stringify(messages)),
);
await Promise.all([user.cleanUp(), kafka.stop(), eu.cluster.stop(), us.cluster.stop()]);
