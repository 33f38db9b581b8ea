import { stat } from "node:fs/promises";
import { join } from "node:path";
import { openStore } from "@spoor/archive/store/open";
import { ArchiveReader } from "@spoor/archive/reader";
import { type Figure, median } from "./figure.ts";
import { BINARY, usageOfNode } from "./usage.ts";
import { bytesIn, EVENTS, type Workbench } from "./workbench.ts";

export async function measure(bench: Workbench): Promise<Figure[]> {
  const { archive, usage } = await bench.imported();
  const heads = await new ArchiveReader(await openStore(archive, { writing: false })).heads();
  const changes = heads.reduce((sum, { sequence }) => sum + sequence, 0);
  const bytes = (await bytesIn(archive)) - (await bytesIn(join(archive, "checkpoints")));
  const raw = { name: "raw JSON", value: (await stat(await bench.events())).size / EVENTS };
  const perEvent = (ms: number): number => (ms * 1000) / EVENTS;
  const [help, empty] = await startTimes([
    [BINARY, "--help"],
    ["-e", ""],
  ]);
  return [
    {
      measure: "`import`, CPU an event",
      value: perEvent(usage.cpuMs),
      unit: "µs",
      baseline: { name: "`JSON.parse`", value: perEvent(await bench.parseMs()) },
      goal: { ratio: 5 },
    },
    { measure: "`import`, peak memory", value: usage.peakMiB, unit: "MiB", goal: { value: 512 } },
    {
      measure: "Sealed size of a change, index included, checkpoints apart",
      value: bytes / changes,
      unit: "B",
      baseline: raw,
      goal: { value: 150 },
    },
    {
      measure: "`spoor --help`",
      value: help!,
      unit: "ms",
      baseline: { name: "empty Node", value: empty! },
      goal: { ratio: 2 },
    },
  ];
}

/** In turns, so that a busy moment slows each alike. */
async function startTimes(commands: string[][]): Promise<number[]> {
  const times = commands.map((): number[] => []);
  for (let round = 0; round < 15; round++) {
    for (const [i, args] of commands.entries()) {
      const start = performance.now();
      await usageOfNode(args);
      times[i]!.push(performance.now() - start);
    }
  }
  return times.map(median);
}
