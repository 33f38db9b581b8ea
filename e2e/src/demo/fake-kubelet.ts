import { systemClock } from "@spoor/core/general/clock";
import type { Cluster } from "../servers/kubernetes.ts";

/** Marks a namespace's Pods ready, as a kubelet would, so that a rollout can finish. */
export async function runFakeKubelet(
  cluster: Cluster,
  namespace: string,
  token: string,
  signal: AbortSignal,
) {
  const status = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
  while (!signal.aborted) {
    const { items } = await cluster
      .request("GET", `/api/v1/namespaces/${namespace}/pods?fieldSelector=status.phase=Pending`)
      .catch(() => ({ items: [] }));
    for (const { metadata } of items) {
      const patch = [
        "patch",
        "pod",
        metadata.name,
        "-n",
        namespace,
        "--subresource=status",
        "--field-manager=kubelet",
      ];
      // The Pod may be gone already.
      await cluster.kubectl([...patch, `--token=${token}`, "-p", JSON.stringify({ status })]).catch(() => {});
    }
    await systemClock.sleep(500, signal);
  }
}
