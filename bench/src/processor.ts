import { rm } from "node:fs/promises";
import { join } from "node:path";
import { ArchiveReader } from "@spoor/archive/reader";
import { openStore } from "@spoor/archive/store/open";
import { systemClock } from "@spoor/core/general/clock";
import { EMPTY_CONFIG } from "@spoor/core/config/config-types";
import { silentLogger } from "@spoor/core/general/logger";
import { startKafka } from "@spoor/e2e/servers/kafka";
import { startMinio } from "@spoor/e2e/servers/minio";
import { createUser } from "@spoor/e2e/spoor";
import { clusterLoader } from "@spoor/processor/load-cluster";
import { type Figure, median } from "./figure.ts";
import { type SavedFleetOptions, writeFleet } from "./fleet/fleet.ts";
import { BINARY, cpuMsOf, usageOf, usageOfNode } from "./usage.ts";
import { EVENTS, type Workbench } from "./workbench.ts";

const TIMEOUT_MS = 20 * 60_000;

interface Run {
  bucket: string;
  eventUs: number;
  peakMiB: number;
}

/** The generator's fleet waits on Kafka, and one processor archives it to MinIO. */
export async function measure(bench: Workbench): Promise<Figure[]> {
  const parse = { name: "`JSON.parse`", value: ((await bench.parseMs()) * 1000) / EVENTS };
  const [kafka, minio] = await Promise.all([startKafka(), startMinio()]);
  const user = createUser(minio.env);

  async function archive(topic: string, file: string, events: number): Promise<Run> {
    const bus = ["--brokers", kafka.broker, "--topic", topic];
    await usageOfNode([BINARY, "import", file, ...bus], bench.env);
    const bucket = await minio.createBucket();
    const processor = await user.serve(["processor", ...bus, "--group", topic, "--archive", bucket]);
    const processed = async (): Promise<number> =>
      Number(/^spoor_records_total (\d+)/m.exec(await (await fetch(`${processor.url}/metrics`)).text())?.[1]);
    // Each look at the metrics costs the processor a little, so it is not done often.
    await processor.waitUntil(
      async () => (await systemClock.sleep(2000), (await processed()) >= events),
      TIMEOUT_MS,
    );
    const { cpuMs, peakMiB } = usageOf(processor.pid);
    await processor.stop();
    return { bucket, eventUs: (cpuMs * 1000) / events, peakMiB };
  }

  async function archiveOther(topic: string, options: SavedFleetOptions): Promise<Run> {
    const file = join(bench.folder, `${topic}.jsonl`);
    await writeFleet(file, options);
    return archive(topic, file, options.events * (options.copies ?? 1)).finally(() => rm(file));
  }

  try {
    const fleet = await archive("fleet", await bench.events(), EVENTS);
    const short = await archiveOther("short", { events: EVENTS / 10, clusters: 2 });
    // Its first lists alone are 500,000 events.
    const wide = await archiveOther("wide", { events: 6000, clusters: 2, copies: 100 });
    const cpu = (what: string, { eventUs }: Run, baseline: Figure["baseline"], ratio: number): Figure => ({
      measure: `Processor, ${what}, CPU an event`,
      value: eventUs,
      unit: "µs",
      baseline,
      goal: { ratio },
    });
    const memory = (what: string, { peakMiB }: Run): Figure => ({
      measure: `Processor, ${what}, peak memory`,
      value: peakMiB,
      unit: "MiB",
      goal: { value: 512 },
    });
    Object.assign(process.env, minio.env);
    return [
      cpu("Kafka to S3", fleet, parse, 4.5),
      memory("Kafka to S3", fleet),
      cpu("Kafka to S3", fleet, { name: "a tenth of the fleet", value: short.eventUs }, 1),
      cpu("200 clusters", wide, { name: "20 clusters", value: fleet.eventUs }, 1),
      memory("200 clusters", wide),
      await coldStart(fleet.bucket),
    ];
  } finally {
    await Promise.all([user.cleanUp(), kafka.stop(), minio.stop()]);
  }
}

async function coldStart(bucket: string): Promise<Figure> {
  const store = await openStore(bucket, { writing: false });
  const load = clusterLoader({ store, config: EMPTY_CONFIG, clock: systemClock, logger: silentLogger });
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
