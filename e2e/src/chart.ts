/** Installs the chart on a real control plane, and stands in for the kubelet that it lacks. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { runProgram } from "./servers/child.ts";
import type { Cluster } from "./servers/kubernetes.ts";
import { freePort } from "./servers/ports.ts";
import { findProgram } from "./servers/programs.ts";
import type { User } from "./spoor.ts";

export const CHART = fileURLToPath(new URL("../../infra/chart", import.meta.url));

export async function helm(user: User, args: string[], values?: object): Promise<string> {
  const input = values && JSON.stringify(values);
  return runProgram(await findProgram("helm"), [...args, ...(values ? ["-f", "-"] : [])], {
    input,
    env: { HOME: user.home, KUBECONFIG: "" },
  });
}

export async function createRestrictedNamespace(cluster: Cluster, name: string) {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await cluster.request("POST", "/api/v1/namespaces", { body: { metadata: { name, labels } } });
}

/**
 * Has the API server admit the workload's Pod. Gives its arguments and its environment, with the volumes as
 * folders, the ports on loopback, and its ServiceAccount's token as the only credential.
 */
export async function preparePod(cluster: Cluster, user: User, workload: any) {
  const { namespace, name } = workload.metadata;
  const { spec } = workload.spec.template;
  const [container] = spec.containers;
  const base = `/api/v1/namespaces/${namespace}`;
  await cluster.request("POST", `${base}/pods?dryRun=All`, { body: { metadata: { name }, spec } });

  const root = join(user.home, namespace, name);
  const secret = async (id: string) => {
    const { data } = await cluster.request("GET", `${base}/secrets/${id}`);
    return Object.fromEntries(Object.entries<string>(data).map(([key, value]) => [key, atob(value)]));
  };
  mkdirSync(root, { recursive: true });
  for (const mount of container.volumeMounts ?? []) {
    const volume = spec.volumes.find((one: any) => one.name === mount.name);
    const files = volume.secret
      ? await secret(volume.secret.secretName)
      : volume.configMap &&
        (await cluster.request("GET", `${base}/configmaps/${volume.configMap.name}`)).data;
    mkdirSync(root + mount.mountPath, { recursive: true });
    for (const [file, text] of Object.entries<string>(files ?? {}))
      writeFileSync(join(root, mount.mountPath, file), text);
  }

  const ports: Record<string, number> = {};
  const env: Record<string, string> = {};
  for (const { secretRef } of container.envFrom ?? []) Object.assign(env, await secret(secretRef.name));
  for (const { name: variable, value, valueFrom } of container.env ?? []) {
    const port = container.ports.find(({ containerPort }: any) => value === `:${containerPort}`);
    if (port) env[variable] = `127.0.0.1:${(ports[port.name] = await freePort())}`;
    else if (valueFrom)
      env[variable] = (await secret(valueFrom.secretKeyRef.name))[valueFrom.secretKeyRef.key];
    else env[variable] = value.startsWith("/") ? root + value : value.replaceAll("$$", "$");
  }

  const account = `${base}/serviceaccounts/${spec.serviceAccountName}`;
  const { token } = (await cluster.request("POST", `${account}/token`, { body: { spec: {} } })).status;
  if ((await cluster.request("GET", account)).automountServiceAccountToken !== false) {
    env.KUBECONFIG = join(root, "kubeconfig");
    const kubeconfig = {
      "current-context": "in-cluster",
      clusters: [{ name: "c", cluster: { server: cluster.server, "certificate-authority": cluster.caFile } }],
      users: [{ name: "u", user: { token } }],
      contexts: [{ name: "in-cluster", context: { cluster: "c", user: "u", namespace } }],
    };
    writeFileSync(env.KUBECONFIG, JSON.stringify(kubeconfig));
  }

  return {
    env,
    ports,
    token,
    /** Runs its command to the end, or another, as `kubectl exec` does. */
    run: (args: string[] = container.args) => user.run(args, { env }),
    /** Starts it, and waits for its probes to pass. */
    async start() {
      const child = user.start(container.args, { env });
      for (const { httpGet } of [container.startupProbe, container.livenessProbe, container.readinessProbe])
        await child.waitUntil(
          async () => (await fetch(`http://127.0.0.1:${ports[httpGet.port]}${httpGet.path}`)).ok,
        );
      return child;
    },
  };
}

export type Pod = Awaited<ReturnType<typeof preparePod>>;
