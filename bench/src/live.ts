import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { createView } from "@spoor/cli/live/view";
import { createWatchPrinter } from "@spoor/cli/live/watch-printer";
import { createReviser } from "@spoor/client/watch/live-change";
import { Snapshot } from "@spoor/core/snapshot";
import { defineType, until, untilWatched } from "@spoor/e2e/live/fixtures";
import { type Cluster, startCluster } from "@spoor/e2e/servers/kubernetes";
import pMap from "p-map";
import { type Figure, median } from "./figure.ts";
import { BINARY, usageOf } from "./usage.ts";

const PODS = 10_000;
const UPDATES = 3000;
/** About a hundred a second, so that each event is a wake-up of its own, as in a real cluster. */
const UPDATE_GAP_MS = 10;
const PODS_PATH = "/api/v1/namespaces/default/pods";
const LONG_MS = 15 * 60_000;

export async function measure(): Promise<Figure[]> {
  const cluster = await startCluster();
  try {
    return [...renderFigures(), await waitFigure(cluster), ...(await watchFigures(cluster))];
  } finally {
    await cluster.stop();
  }
}

interface Watcher {
  pid: number;
  diffs(): number;
  stop(): void;
}

function startWatcher(cluster: Cluster, program: string, args: string[]): Watcher {
  const child = spawn(program, [...args, "--kubeconfig", cluster.kubeconfig], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  let diffs = 0;
  createInterface({ input: child.stdout }).on("line", (line) => (diffs += Number(line.includes("+++ "))));
  return { pid: child.pid!, diffs: () => diffs, stop: () => child.kill() };
}

async function watchFigures(cluster: Cluster): Promise<Figure[]> {
  const env = Array.from({ length: 55 }, (_, i) => ({ name: `SETTING_${i}`, value: `value-${i}` }));
  const spec = { containers: [{ name: "app", image: "app:1", env }] };
  let jsonBytes = 0;
  await pMap(
    Array.from({ length: PODS }, (_, i) => ({ metadata: { name: `pod-${i}` }, spec })),
    async (body) => {
      const pod: unknown = await cluster.request("POST", PODS_PATH, { body });
      jsonBytes += JSON.stringify(pod).length;
    },
    { concurrency: 8 },
  );

  const idle = startWatcher(cluster, process.execPath, [BINARY, "watch", "namespace/default"]);
  const spoor = startWatcher(cluster, process.execPath, [BINARY, "watch", "pods"]);
  const hasStalk = !spawnSync("stalk", ["--version"]).error;
  const watchers = hasStalk ? [spoor, startWatcher(cluster, "stalk", ["pods"])] : [spoor];
  const untilPrinted = (count: number): Promise<void> =>
    until(() => watchers.every((one) => one.diffs() >= count), LONG_MS);
  try {
    await untilPrinted(PODS);
    const before = watchers.map(({ pid }) => usageOf(pid).cpuMs);
    for (let i = 0; i < UPDATES; i++) {
      const body = { metadata: { annotations: { round: String(i) } } };
      await Promise.all([
        cluster.request("PATCH", `${PODS_PATH}/pod-${i % 1000}`, { body }),
        delay(UPDATE_GAP_MS),
      ]);
    }
    await untilPrinted(PODS + UPDATES);
    const [ours, theirs] = watchers.map(({ pid }, i) => ((usageOf(pid).cpuMs - before[i]!) * 1000) / UPDATES);
    return [
      {
        measure: "`watch`, CPU an event",
        value: ours!,
        unit: "µs",
        baseline: theirs === undefined ? undefined : { name: "stalk", value: theirs },
        goal: { ratio: 1 / 3 },
      },
      {
        measure: `\`watch\` of ${PODS.toLocaleString("en-US")} Pods, peak memory above idle`,
        value: usageOf(spoor.pid).peakMiB - usageOf(idle.pid).residentMiB,
        unit: "MiB",
        baseline: { name: "their JSON", value: jsonBytes / 2 ** 20 },
        goal: { ratio: 3 },
      },
    ];
  } finally {
    for (const watcher of [idle, ...watchers]) watcher.stop();
  }
}

async function waitFigure(cluster: Cluster): Promise<Figure> {
  // A type of its own, so that every watch of it is one of ours.
  const path = await defineType(cluster, "Gate");
  await cluster.request("POST", path, {
    body: { apiVersion: "example.io/v1", kind: "Gate", metadata: { name: "gate" } },
  });
  let round = 0;

  /** From sending the write until the process has ended. */
  async function latencyOf(run: (args: string[]) => Promise<unknown>): Promise<number> {
    const value = String(++round);
    await untilWatched(cluster, "gates", 0);
    const ended = run(["wait", "gate/gate", `--for=jsonpath={.data.round}=${value}`]);
    await untilWatched(cluster, "gates");
    const start = performance.now();
    await Promise.all([
      cluster.request("PATCH", `${path}/gate`, { body: { data: { round: value } } }),
      ended,
    ]);
    return performance.now() - start;
  }

  async function spoor(args: string[]): Promise<void> {
    const child = spawn(process.execPath, [BINARY, ...args, "--kubeconfig", cluster.kubeconfig]);
    await once(child, "exit");
    if (child.exitCode !== 0) throw new Error("spoor wait failed");
  }

  const [ours, theirs]: [number[], number[]] = [[], []];
  for (let i = 0; i < 9; i++) {
    ours.push(await latencyOf(spoor));
    theirs.push(await latencyOf((args) => cluster.kubectl(args)));
  }
  return {
    measure: "`wait`, from the write to its exit",
    value: median(ours),
    unit: "ms",
    baseline: { name: "kubectl", value: median(theirs) },
    goal: { value: 100 },
  };
}

/** All that `watch` does between receiving a revision and printing it in colour. */
function renderFigures(): Figure[] {
  const rules = (tag: string): object[] =>
    Array.from({ length: 10_000 }, (_, i) => ({
      name: `${tag}-${i}`,
      host: `${tag}-${i}.`.padEnd(60, "x"),
      port: i,
    }));
  const type = { apiVersion: "example.io/v1", kind: "Table" };
  const textOf = (rules: object[]): string =>
    JSON.stringify({ ...type, metadata: { name: "big" }, spec: { rules } });
  const view = createView({ hideManaged: true });
  const revise = createReviser({ cluster: "bench", ignore: view.ignore });
  const format = createWatchPrinter(view, { contextLines: 3, color: true, isFleet: false });
  const old = textOf(rules("old"));

  return Object.entries({ rewritten: rules("new"), reordered: rules("old").reverse() }).map(
    ([how, changed]) => {
      const text = textOf(changed);
      const times = Array.from({ length: 7 }, () => {
        const start = performance.now();
        const snapshots = { before: new Snapshot({ text: old }), after: new Snapshot({ text }) };
        revise({ key: "/big", ...snapshots, deleted: false, time: 0, source: "watch" }, type).forEach(format);
        return performance.now() - start;
      });
      return {
        measure: `\`watch\`, a 1 MB object ${how}`,
        value: median(times),
        unit: "ms",
        goal: { value: 250 },
      };
    },
  );
}
