import { cp, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { startCluster } from "@spoor/e2e/servers/kubernetes";
import { createUser, type User } from "@spoor/e2e/spoor";
import { type Receiver, startReceiver } from "@spoor/notifier/testing/receiver";
import { type Figure, median } from "./figure.ts";
import { usageOf } from "./usage.ts";
import type { Workbench } from "./workbench.ts";

export async function measure(bench: Workbench): Promise<Figure[]> {
  const [user, receiver] = [createUser(), await startReceiver()];
  try {
    return [
      ...(await latency(user, receiver)),
      ...(await backlog(user, receiver, (await bench.imported()).archive)),
    ];
  } finally {
    await Promise.all([user.cleanUp(), receiver.stop()]);
  }
}

async function latency(user: User, receiver: Receiver): Promise<Figure[]> {
  const cluster = await startCluster({ auditLevel: "RequestResponse" });
  try {
    await writeFile(
      join(user.home, "spoor.yaml"),
      JSON.stringify({
        notify: [{ name: "all", match: { kind: "cm" }, slack: `${receiver.url}/slack`, window: 0 }],
      }),
    );
    const up = await user.serve(["up", "--kubeconfig", cluster.kubeconfig, "--audit-file", cluster.auditLog]);
    const times = { written: [] as number[], searchable: [] as number[], notified: [] as number[] };
    for (let round = 0; round < 9; round++) {
      const name = `probe-${round}`;
      const start = performance.now();
      await cluster.request("POST", "/api/v1/namespaces/default/configmaps", {
        body: { metadata: { name } },
        as: "alice",
      });
      times.written.push(performance.now() - start);
      await up.waitUntil(async () => (await up.get(`/api/v1/changes?name=${name}`)).items.length > 0);
      times.searchable.push(performance.now() - start);
      await up.waitUntil(() =>
        receiver.accepted.some(({ raw }) => raw.includes(`alice created ConfigMap default/${name}`)),
      );
      times.notified.push(performance.now() - start);
    }
    await up.stop();
    const baseline = { name: "the write", value: median(times.written) };
    return [
      {
        measure: "`up`: from a write until it is searchable, at worst",
        value: Math.max(...times.searchable),
        unit: "ms",
        baseline,
        goal: { value: 2000 },
      },
      {
        measure: "`up`: until Slack has it with its actor, without the window, at worst",
        value: Math.max(...times.notified),
        unit: "ms",
        baseline,
        goal: { value: 3000 },
      },
    ];
  } finally {
    await cluster.stop();
  }
}

/** The route gets its cursors on an empty archive, and the generator's whole history then appears. */
async function backlog(user: User, receiver: Receiver, imported: string): Promise<Figure[]> {
  const archive = join(user.home, "backlog");
  await writeFile(
    join(user.home, "spoor.yaml"),
    JSON.stringify({ notify: [{ name: "all", slack: `${receiver.url}/slack/backlog`, window: 0 }] }),
  );
  const empty = await user.serve(["notifier", "--archive", archive]);
  const idle = { name: "idle", value: usageOf(empty.pid).peakMiB };
  await empty.stop();
  await cp(imported, archive, { recursive: true });

  receiver.accepted.length = 0;
  const notifier = await user.serve(["notifier", "--archive", archive]);
  const isDrained = async (): Promise<boolean> =>
    (await (await fetch(`${notifier.url}/metrics`)).text()).includes('spoor_notify_backlog{route="all"} 0');
  await notifier.waitUntil(async () => receiver.accepted.length > 0 && (await isDrained()));
  const changes = Number(/(\d+) changes/.exec(receiver.accepted[0]!.raw)?.[1]).toLocaleString("en-US");
  return [
    {
      measure: `Notifier, peak memory on a backlog of ${changes} changes`,
      value: usageOf(notifier.pid).peakMiB,
      unit: "MiB",
      baseline: idle,
      goal: { value: 256 },
    },
    {
      measure: "Slack messages for that backlog",
      value: receiver.accepted.length,
      unit: "",
      goal: { value: 19 },
    },
  ];
}
