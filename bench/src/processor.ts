import { ArchiveReader } from "@spoor/archive/reader";
import { openStore } from "@spoor/archive/store/open";
import { systemClock } from "@spoor/core/clock";
import { EMPTY_CONFIG } from "@spoor/core/config-types";
import { silentLogger } from "@spoor/core/logger";
import { startKafka } from "@spoor/e2e/servers/kafka";
import { startMinio } from "@spoor/e2e/servers/minio";
import { createUser } from "@spoor/e2e/spoor";
import { recorderLoader } from "@spoor/processor/recorders";
import { type Figure, median } from "./figure.ts";
import { BINARY, cpuMsOf, usageOf, usageOfNode } from "./usage.ts";
import { EVENTS, type Workbench } from "./workbench.ts";

const TIMEOUT_MS = 20 * 60_000;

/** The generator's fleet waits on Kafka, and one processor archives it to MinIO. */
export async function measure(bench: Workbench): Promise<Figure[]> {
  const [events, parseMs] = [await bench.events(), await bench.parseMs()];
  const [kafka, minio] = await Promise.all([startKafka(), startMinio()]);
  const user = createUser(minio.env);
  try {
    await usageOfNode([BINARY, "import", events, "--brokers", kafka.broker], bench.env);
    const bucket = await minio.createBucket();
    const processor = await user.serve(["processor", "--brokers", kafka.broker, "--archive", bucket]);
    const processed = async (): Promise<number> =>
      Number(/^spoor_records_total (\d+)/m.exec(await (await fetch(`${processor.url}/metrics`)).text())?.[1]);
    // Each look at the metrics costs the processor a little, so it is not done often.
    await processor.waitUntil(
      async () => (await systemClock.sleep(2000), (await processed()) >= EVENTS),
      TIMEOUT_MS,
    );
    const { cpuMs, peakMiB } = usageOf(processor.pid);
    await processor.stop();

    Object.assign(process.env, minio.env);
    const perEvent = (ms: number): number => (ms * 1000) / EVENTS;
    return [
      {
        measure: "Processor, Kafka to S3, CPU an event",
        value: perEvent(cpuMs),
        unit: "µs",
        baseline: { name: "`JSON.parse`", value: perEvent(parseMs) },
        goal: { ratio: 3.5 },
      },
      { measure: "Processor, peak memory", value: peakMiB, unit: "MiB", goal: { value: 512 } },
      await coldStart(bucket),
    ];
  } finally {
    await Promise.all([user.cleanUp(), kafka.stop(), minio.stop()]);
  }
}

async function coldStart(bucket: string): Promise<Figure> {
  const store = await openStore(bucket, { writing: false });
  const load = recorderLoader({ store, config: EMPTY_CONFIG, clock: systemClock, logger: silentLogger });
  const costs: number[] = [];
  const keys: number[] = [];
  for (const { cluster } of await new ArchiveReader(store).heads())
    costs.push(await cpuMsOf(async () => keys.push((await load(cluster)).lastRows.count)));
  return {
    measure: `Processor, CPU to load a cluster of ${median(keys).toLocaleString("en-US")} objects`,
    value: median(costs),
    unit: "ms",
    goal: { value: 300 },
  };
}
