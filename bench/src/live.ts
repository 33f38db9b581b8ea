import { spawn } from "node:child_process";
import { once } from "node:events";
import { createView } from "@spoor/cli/live/view";
import { createWatchPrinter } from "@spoor/cli/live/watch-printer";
import { createReviser } from "@spoor/client/watch/live-change";
import { Snapshot } from "@spoor/core/objects/snapshot";
import { defineType, untilWatched } from "@spoor/e2e/live/fixtures";
import { type Cluster, startCluster } from "@spoor/e2e/servers/kubernetes";
import { type Figure, median } from "./figure.ts";
import { BINARY } from "./usage.ts";

export async function measure(): Promise<Figure[]> {
  const cluster = await startCluster();
  try {
    return [...renderFigures(), await waitFigure(cluster)];
  } finally {
    await cluster.stop();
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
