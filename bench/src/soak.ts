/** The whole pipeline under a steady load, to show what is lost or what grows. It runs only when named. */
import { readdirSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { headKey } from "@spoor/archive/keys";
import { openStore } from "@spoor/archive/store/open";
import type { Change } from "@spoor/core/changes/change";
import { MINUTE, SECOND } from "@spoor/core/general/clock";
import { until } from "@spoor/e2e/live/fixtures";
import { startKafka } from "@spoor/e2e/servers/kafka";
import { type Cluster, startCluster } from "@spoor/e2e/servers/kubernetes";
import { startMinio } from "@spoor/e2e/servers/minio";
import { createUser, type Service } from "@spoor/e2e/spoor";
import { startReceiver } from "@spoor/notifier/testing/receiver";
import { type Figure, median } from "./figure.ts";
import { usageOf } from "./usage.ts";

const MINUTES = Number(process.env.SOAK_MINUTES ?? 30);
const WRITE_GAP_MS = 15;
const SAMPLE_GAP_MS = 5 * SECOND;
const OBJECTS = 200;
const NAME = "soak";
const QUERIES = ["limit=50", "since=5m&name=map-7", "text=round&limit=200", "type=delete"];

/** What should stay flat. */
interface Gauge {
  measure: string;
  unit: string;
  read(): number | Promise<number>;
}

export async function measure(): Promise<Figure[]> {
  const [kafka, minio, cluster, receiver] = await Promise.all([
    startKafka(),
    startMinio(),
    startCluster(),
    startReceiver(),
  ]);
  const user = createUser(minio.env);
  try {
    const archive = await minio.createBucket();
    const webhook = {
      url: `${receiver.url}/hook`,
      secret: `whsec_${btoa("a signing key of 24 bytes or more")}`,
    };
    const notify = [{ name: NAME, match: { namespace: NAME }, webhook }];
    await writeFile(join(user.home, "spoor.yaml"), JSON.stringify({ notify }));
    await cluster.request("POST", "/api/v1/namespaces", { body: { metadata: { name: NAME } } });
    const brokers = ["--brokers", kafka.broker];
    const services = {
      collector: await user.serve([
        "collector",
        "--cluster",
        NAME,
        "--kubeconfig",
        cluster.kubeconfig,
        ...brokers,
      ]),
      processor: await user.serve(["processor", "--archive", archive, ...brokers]),
      API: await user.serve(["api", "--archive", archive]),
    };
    Object.assign(process.env, minio.env);
    const store = await openStore(archive, { writing: false });
    const headKiB = async (): Promise<number> => ((await store.get(headKey(NAME)))?.bytes.length ?? 0) / 1024;
    await until(async () => (await headKiB()) > 0, 2 * MINUTE);

    const gauges = Object.entries(services).flatMap(([name, { pid }]): Gauge[] => [
      { measure: `${name}, memory`, unit: "MiB", read: () => usageOf(pid).residentMiB },
      {
        measure: `${name}, file descriptors`,
        unit: "open",
        read: () => readdirSync(`/proc/${pid}/fd`).length,
      },
    ]);
    gauges.push({ measure: "the head", unit: "KiB", read: headKiB });
    console.error(`Writing for ${MINUTES} minutes...`);
    const end = AbortSignal.timeout(MINUTES * MINUTE);
    const [written, growth, queries] = await Promise.all([
      write(cluster, end),
      growthOf(gauges, end),
      query(services.API, end),
    ]);

    const delivered = (): string[] => receiver.accepted.map(({ body }) => keyOf(body.data));
    // Whatever has not come by then counts as lost.
    await until(() => delivered().includes(written.at(-1)!), MINUTE).catch(() => {});
    const archived = await user.json(["log", "cm", "-n", NAME, "--all", "--limit=0", "--archive", archive]);
    const { status } = await user.run(["verify", "--archive", archive]);
    return [
      ...compare(written, archived.map(keyOf), "the archive"),
      ...compare(written, delivered(), "the webhook"),
      none("`verify`", Number(status !== 0), "failures"),
      none(`${queries.length} queries`, queries.filter((ok) => !ok).length, "failures"),
      ...growth,
    ];
  } finally {
    await user.cleanUp();
    await Promise.all([kafka.stop(), minio.stop(), cluster.stop(), receiver.stop()]);
  }
}

/** The reply to a delete has no version, but an object is deleted only once. */
function keyOf({ type, uid, resourceVersion }: Pick<Change, "type" | "uid" | "resourceVersion">): string {
  return `${type} ${uid} ${type === "delete" ? "" : resourceVersion}`;
}

/** Each ConfigMap is created, updated eight times and deleted, over and over. Gives each write's key. */
async function write(cluster: Cluster, end: AbortSignal): Promise<string[]> {
  const path = `/api/v1/namespaces/${NAME}/configmaps`;
  const settings = Array.from({ length: 100 }, (_, i) => `setting-${i} = value-${i}`).join("\n");
  const written: string[] = [];
  for (let i = 0; !end.aborted; i++) {
    const name = `map-${i % OBJECTS}`;
    const step = Math.floor(i / OBJECTS) % 10;
    const type = step === 0 ? "create" : step === 9 ? "delete" : "update";
    const body = { metadata: { name }, data: { settings, round: String(i) } };
    const reply = await {
      create: () => cluster.request("POST", path, { body }),
      update: () => cluster.request("PATCH", `${path}/${name}`, { body }),
      delete: () => cluster.request("DELETE", `${path}/${name}`),
    }[type]();
    written.push(keyOf({ ...reply.metadata, ...reply.details, type }));
    await delay(WRITE_GAP_MS);
  }
  return written;
}

/** Gives whether each succeeded. */
async function query(api: Service, end: AbortSignal): Promise<boolean[]> {
  const outcomes: boolean[] = [];
  while (!end.aborted) {
    const reply = await api
      .get(`/api/v1/changes?${QUERIES[outcomes.length % QUERIES.length]}`)
      .catch(() => {});
    outcomes.push(Array.isArray(reply?.items));
    await delay(SAMPLE_GAP_MS);
  }
  return outcomes;
}

/** The last quarter of the run against the second: the first is spent warming up. */
async function growthOf(gauges: Gauge[], end: AbortSignal): Promise<Figure[]> {
  const samples = gauges.map((): number[] => []);
  while (!end.aborted) {
    for (const [i, gauge] of gauges.entries()) samples[i]!.push(await gauge.read());
    await delay(SAMPLE_GAP_MS);
  }
  const quarter = (values: number[], nth: number): number =>
    median(values.slice((values.length * (nth - 1)) / 4, (values.length * nth) / 4));
  return gauges.map(({ measure, unit }, i) => ({
    measure: `Soak, last quarter: ${measure}`,
    value: quarter(samples[i]!, 4),
    unit,
    baseline: { name: "second quarter", value: quarter(samples[i]!, 2) },
    goal: { ratio: 1.2 },
  }));
}

function compare(written: string[], seen: string[], place: string): Figure[] {
  const distinct = new Set(seen);
  const what = `${written.length.toLocaleString("en-US")} writes in ${MINUTES} minutes, at ${place}`;
  return [
    none(what, written.filter((key) => !distinct.has(key)).length, "lost"),
    none(what, seen.length - distinct.size, "doubled"),
  ];
}

function none(measure: string, value: number, unit: string): Figure {
  return { measure: `Soak: ${measure}`, value, unit, goal: { value: 0 } };
}
