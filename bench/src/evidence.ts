/** One ConfigMap that three users patch in turn, with the audit event and the review of each write. */
import { execFile, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import https from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type Figure, median } from "./figure.ts";
import { BINARY, usageOfNode } from "./usage.ts";
import { bytesIn, type Workbench } from "./workbench.ts";

const WRITES = 10_000;
const USERS = ["alice", "bob", "deploy-bot"];
const UID = "6f1c7a52-3d0e-4b7a-9c55-0a1b2c3d4e5f";

export async function measure(bench: Workbench): Promise<Figure[]> {
  const alone = await imported(bench, WRITES, ["watch"]);
  const joined = await imported(bench, WRITES, ["watch", "audit", "review"]);
  const doubled = await imported(bench, 2 * WRITES, ["watch", "audit", "review"]);
  const [spoor, bare] = await replyTimes(bench);
  return [
    {
      measure: "Evidence of both kinds, size added to a change",
      value: (joined.bytes - alone.bytes) / WRITES,
      unit: "B",
      goal: { value: 150 },
    },
    {
      measure: "Join of 20,000 writes to one object, CPU",
      value: doubled.cpuMs,
      unit: "ms",
      baseline: { name: "10,000 writes", value: joined.cpuMs },
      goal: { ratio: 2.5 },
    },
    {
      measure: "Admission reply, 99th percentile",
      value: spoor!,
      unit: "ms",
      baseline: { name: "bare HTTPS handler", value: bare! },
      goal: { ratio: 2 },
    },
  ];
}

function writeOf(i: number): Record<"watch" | "audit" | "review", object> {
  const at = (ms: number): string => new Date(Date.UTC(2026, 0, 1) + i * 7 + ms).toISOString();
  const user = { username: USERS[i % USERS.length], groups: ["system:authenticated"] };
  const place = { namespace: "shop", name: "hot" };
  const revision = (n: number): object => ({
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { ...place, uid: UID, resourceVersion: String(1000 + n) },
    data: {
      count: String(n),
      ...Object.fromEntries(Array.from({ length: 80 }, (_, key) => [`key-${key}`, "v".repeat(40)])),
    },
  });
  const object = revision(i);
  const resource = { version: "v1", resource: "configmaps" };
  return {
    watch: { type: "MODIFIED", receivedAt: at(9), object },
    audit: {
      auditID: randomUUID(),
      stage: "ResponseComplete",
      verb: "patch",
      user,
      sourceIPs: ["10.0.0.7"],
      userAgent: "kubectl/v1.34.3 (linux/amd64)",
      objectRef: { ...resource, ...place },
      responseStatus: { code: 200 },
      requestObject: { data: { count: String(i) } },
      responseObject: object,
      requestReceivedTimestamp: at(0),
      stageTimestamp: at(8),
    },
    review: {
      kind: "AdmissionReview",
      receivedAt: at(3),
      request: {
        uid: randomUUID(),
        resource,
        ...place,
        operation: "UPDATE",
        userInfo: user,
        object,
        oldObject: revision(i - 1),
      },
    },
  };
}

async function imported(
  bench: Workbench,
  writes: number,
  kinds: ("watch" | "audit" | "review")[],
): Promise<{ bytes: number; cpuMs: number }> {
  const archive = join(bench.folder, `evidence-${writes}-${kinds.length}`);
  const lines = Array.from({ length: writes }, (_, i) => writeOf(i)).map((write) =>
    kinds.map((kind) => `${JSON.stringify(write[kind])}\n`).join(""),
  );
  await writeFile(`${archive}.jsonl`, lines);
  const { cpuMs } = await usageOfNode(
    [BINARY, "import", `${archive}.jsonl`, "--archive", archive],
    bench.env,
  );
  return { bytes: await bytesIn(archive), cpuMs };
}

/** In turns, so that a busy moment slows each alike. */
async function replyTimes({ folder }: Workbench): Promise<number[]> {
  const certificate =
    "req -x509 -newkey rsa:2048 -nodes -subj /CN=bench -addext subjectAltName=IP:127.0.0.1 -keyout tls.key -out tls.crt";
  await promisify(execFile)("openssl", certificate.split(" "), { cwd: folder });
  const program = fileURLToPath(new URL("admission-server.ts", import.meta.url));
  const servers = ["spoor", "bare"].map((kind) =>
    spawn(process.execPath, ["--import", "tsx", program, kind, folder], {
      stdio: ["ignore", "pipe", "inherit"],
    }),
  );
  const agent = new https.Agent({ keepAlive: true, rejectUnauthorized: false });
  try {
    const ports = await Promise.all(
      servers.map(async ({ stdout }) => Number(String((await once(stdout, "data"))[0]))),
    );
    const body = JSON.stringify(writeOf(1).review);
    const rounds = ports.map((): number[] => []);
    for (let round = 0; round < 5; round++) {
      const times = ports.map((): number[] => []);
      for (let i = 0; i < 1000; i++) {
        for (const [server, port] of ports.entries()) {
          const start = performance.now();
          const request = https.request({
            host: "127.0.0.1",
            port,
            path: "/admission/bench-token",
            method: "POST",
            agent,
          });
          await text((await once(request.end(body), "response"))[0] as AsyncIterable<Buffer>);
          times[server]!.push(performance.now() - start);
        }
      }
      for (const [server, own] of times.entries()) rounds[server]!.push(own.sort((a, b) => a - b)[990]!);
    }
    return rounds.map(median);
  } finally {
    agent.destroy();
    for (const server of servers) server.kill();
  }
}
