import { selectScopes } from "@spoor/collector/scope-choice";
import { MINUTE, systemClock } from "@spoor/core/general/clock";
import { plural } from "@spoor/core/general/plural";
import { typeOf } from "@spoor/core/objects/resource";
import { jsonOf, type KubeClient } from "@spoor/kube/client";
import { describeSkew } from "@spoor/core/render/duration";
import { ClusterClock } from "@spoor/kube/cluster-clock";
import { createClusterApi } from "@spoor/kube/http-cluster-api";
import { cursorConfigMap } from "../cursor-place.ts";
import type { CollectorFlags } from "../open-collector.ts";
import { failed, ok, someOf, type Verdict, warning } from "./finding.ts";

interface Target {
  group?: string;
  resource: string;
  namespace?: string | undefined;
  name?: string;
}

const AT_ONCE = 16;

export async function* checkCluster(
  client: KubeClient,
  options: CollectorFlags & { cursor?: string },
): AsyncGenerator<Verdict> {
  const api = createClusterApi(client);
  const signal = AbortSignal.timeout(2 * MINUTE);
  const { resources, staleGroups } = await api.discover(signal);
  const clock = new ClusterClock(api, systemClock);
  await clock.settle(signal);
  if (clock.skewMs)
    yield warning(
      `this machine's clock is ${describeSkew(clock.skewMs)}`,
      "Set the clock that is wrong. Until then, changes are dated by the API server's.",
    );
  const scopes = selectScopes(
    resources,
    { resources: options.resources, namespaces: options.namespace },
    "strict",
  );
  const forbidden: string[] = [];
  for (let start = 0; start < scopes.length; start += AT_ONCE) {
    const reviews = scopes.slice(start, start + AT_ONCE).map(async ({ resource, namespace }) => {
      const target = { group: resource.group, resource: resource.plural, namespace };
      if (await isAllowed(client, ["list", "watch"], target)) return;
      forbidden.push(typeOf(resource) + (namespace ? ` in ${namespace}` : ""));
    });
    await Promise.all(reviews);
  }
  yield forbidden.length === 0
    ? ok(`may list and watch ${plural(scopes.length, "scope")} at ${client.server}`)
    : failed(
        `may not list and watch ${someOf(forbidden.sort())}`,
        "Grant list and watch on them, or leave them out with --resources '!KIND'.",
      );
  if (staleGroups.length > 0) {
    yield warning(
      `these API groups do not answer: ${someOf(staleGroups)}`,
      "`kubectl get apiservices` shows which server is down.",
    );
  }
  if (!(await isAllowed(client, ["get"], { resource: "namespaces", name: "kube-system" })))
    yield warning("a rebuilt cluster would not be recognised", "Grant get on the namespace kube-system.");

  const cursor = cursorConfigMap(options.cursor);
  if (!cursor) return;
  const namespace = cursor.namespace ?? client.namespace ?? "default";
  const key = `${namespace}/${cursor.name}`;
  yield (await isAllowed(client, ["get", "patch"], { resource: "configmaps", namespace, name: cursor.name }))
    ? ok(`may keep its cursor in ${key}`)
    : failed("may not keep its cursor", `Grant get, patch and create on the ConfigMap ${key}.`);
}

async function isAllowed(client: KubeClient, verbs: string[], target: Target): Promise<boolean> {
  for (const verb of verbs) {
    const response = await client.request({
      method: "POST",
      path: "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
      body: JSON.stringify({ spec: { resourceAttributes: { ...target, verb } } }),
    });
    if (!(jsonOf(response) as { status: { allowed: boolean } }).status.allowed) return false;
  }
  return true;
}
