import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { createCrd } from "../custom-types.ts";
import type { Cluster } from "../servers/kubernetes.ts";
import { findProgram } from "../servers/programs.ts";
import type { Outcome } from "../spoor.ts";

/** A namespaced type that holds anything. Its status is an ordinary field. Gives its path in `default`. */
export async function defineType(
  cluster: Cluster,
  kind: string,
  group = "example.io",
  versions = ["v1"],
): Promise<string> {
  const plural = await createCrd(cluster, kind, { group, versions });
  const path = `/apis/${group}/${versions[0]}/namespaces/default/${plural}`;
  await until(async () =>
    (await cluster.kubectl(["api-resources", `--api-group=${group}`])).includes(plural),
  );
  return path;
}

export async function createPod(
  cluster: Cluster,
  name: string,
  metadata: object,
  namespace = "default",
): Promise<string> {
  const path = `/api/v1/namespaces/${namespace}/pods`;
  const spec = { containers: [{ name: "app", image: "app:1" }] };
  await cluster.request("POST", path, { body: { metadata: { name, ...metadata }, spec } });
  return `${path}/${name}`;
}

export async function setReady(cluster: Cluster, path: string): Promise<void> {
  const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
  await cluster.request("PATCH", `${path}/status`, { body: { status } });
}

/** Resolves once the server has this many watches of the type that are confined to a namespace or an object. */
export function untilWatched(cluster: Cluster, plural: string, count = 1): Promise<void> {
  const gauge = new RegExp(
    `^apiserver_longrunning_requests.*resource="${plural}",scope="(?:namespace|resource)".*WATCH"\\S* (\\d+)$`,
    "gm",
  );
  return until(async () => {
    const metrics = (await cluster.request("GET", "/metrics")) as string;
    return [...metrics.matchAll(gauge)].reduce((sum, [, open]) => sum + Number(open), 0) === count;
  });
}

export async function until(check: () => boolean | Promise<boolean>, timeoutMs = 60_000): Promise<void> {
  const deadline = Date.now() + timeoutMs;
  while (!(await check())) {
    if (Date.now() > deadline) throw new Error(`timed out waiting until ${check.toString()}`);
    await delay(100);
  }
}

/** Unlike `cluster.kubectl`, it gives a failure's status and both streams. */
export async function runKubectl(cluster: Cluster, args: string[]): Promise<Outcome> {
  const program = await findProgram("kubectl");
  const env = { ...process.env, KUBECONFIG: cluster.kubeconfig, KUBECACHEDIR: join(cluster.folder, "cache") };
  return new Promise((resolve) => {
    const child = execFile(program, args, { env }, (_, stdout, stderr) =>
      resolve({ status: child.exitCode ?? -1, stdout, stderr }),
    );
  });
}
