/** `up` serves readers and records in one process. The first must never hold up the second. */
import { cp } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { createClient } from "@spoor/client/api-client";
import { SECOND } from "@spoor/core/general/clock";
import { startCluster } from "@spoor/e2e/servers/kubernetes";
import { freePort } from "@spoor/e2e/servers/ports";
import { createUser } from "@spoor/e2e/spoor";
import { startUnrulyReaders } from "@spoor/e2e/unruly-readers";
import type { Figure } from "./figure.ts";
import { usageOf } from "./usage.ts";
import type { Workbench } from "./workbench.ts";

const TOKEN = "a-token-for-the-benchmark";
const ROUNDS = 200;
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";

export async function measure(bench: Workbench): Promise<Figure[]> {
  const [cluster, user] = [await startCluster(), createUser()];
  try {
    const archive = join(user.home, "archive");
    await cp((await bench.imported()).archive, archive, { recursive: true });
    const evidence = `127.0.0.1:${await freePort()}`;
    const place = ["--kubeconfig", cluster.kubeconfig, "--context", "live=admin", "--archive", archive];
    const up = await user.serve(["up", ...place, "--evidence-listen", evidence, "--admission-token", TOKEN]);
    await cluster.request("POST", CONFIG_MAPS, { body: { metadata: { name: "counter" } } });
    let writes = 0;

    /** The slowest answer of the webhook or a probe, while an object is edited ten times a second. */
    async function worstMs(): Promise<number> {
      const body = JSON.stringify({ kind: "AdmissionReview", request: { uid: "none" } });
      let worst = 0;
      for (let round = 0; round < ROUNDS; round++, await pause(SECOND / 10)) {
        await cluster.request("PATCH", `${CONFIG_MAPS}/counter`, { body: { data: { n: `${++writes}` } } });
        for (const request of [
          new Request(`${up.url}/healthz`),
          new Request(`http://${evidence}/admission/${TOKEN}`, { method: "POST", body }),
        ]) {
          const start = performance.now();
          const response = await fetch(request);
          if (!response.ok) throw new Error(`${request.url} answered ${await response.text()}`);
          await response.text();
          // The first round opens the connections.
          if (round > 0) worst = Math.max(worst, performance.now() - start);
        }
      }
      return worst;
    }
    const baseline = { name: "without readers", value: await worstMs() };
    const readers = startUnrulyReaders(up.url, 100);
    const value = await worstMs().finally(readers.stop);
    const { peakMiB } = usageOf(up.pid);
    await up.stop();

    const history = createClient({ server: (await user.serve(["api", "--archive", archive])).url });
    const { total } = await history.stats({ cluster: "live", name: "counter", type: "update" });
    const load = "`up` under 100 greedy or stalled readers";
    return [
      { measure: `${load}: webhook and probes, at worst`, value, unit: "ms", baseline, goal: { value: 100 } },
      { measure: `${load}: of ${writes} writes`, value: writes - total, unit: "lost", goal: { value: 0 } },
      { measure: `${load}: peak memory`, value: peakMiB, unit: "MiB" },
    ];
  } finally {
    await user.cleanUp();
    await cluster.stop();
  }
}
