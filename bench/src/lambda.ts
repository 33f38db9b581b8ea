/** What a cold start of each Lambda bundle has to fetch and to load. */
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { bundleHandler } from "@spoor/infra/bundle";
import { type Figure, median } from "./figure.ts";
import { usageOfNode } from "./usage.ts";
import type { Workbench } from "./workbench.ts";

const MAX_MEGABYTES = { processor: 10, api: 250 };

export async function measure(bench: Workbench): Promise<Figure[]> {
  const figures: Figure[] = [];
  const baseline = { name: "Node alone", value: await cpuMsOfNode(["-e", ""]) };
  for (const handler of ["processor", "api"] as const) {
    const folder = join(bench.folder, `lambda-${handler}`);
    bundleHandler(handler, "{}", folder);
    const files = readdirSync(folder, { recursive: true, encoding: "utf8" });
    const bytes = files.reduce((sum, file) => sum + statSync(join(folder, file)).size, 0);
    figures.push(
      {
        measure: `Lambda ${handler}: size`,
        value: bytes / 1e6,
        unit: "MB",
        goal: { value: MAX_MEGABYTES[handler] },
      },
      {
        measure: `Lambda ${handler}: CPU to load`,
        value: await cpuMsOfNode([join(folder, "index.mjs")]),
        unit: "ms",
        baseline,
        goal: { value: 500 },
      },
    );
  }
  return figures;
}

async function cpuMsOfNode(args: string[]): Promise<number> {
  const runs: number[] = [];
  for (let run = 0; run < 5; run++) runs.push((await usageOfNode(args)).cpuMs);
  return median(runs);
}
