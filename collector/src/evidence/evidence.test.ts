import { once } from "node:events";
import { appendFile, mkdtemp, rename, rm } from "node:fs/promises";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HOUR, systemClock } from "@spoor/core/general/clock";
import { silentLogger } from "@spoor/core/general/logger";
import type { ClusterRecord } from "@spoor/core/changes/record";
import { createRedactor } from "@spoor/core/redaction/redactor";
import { AUDIT_EVENT as event } from "@spoor/core/testing/audit-event";
import { expect, it, onTestFinished, vi } from "vitest";
import type { CollectorStatus } from "../collector.ts";
import type { PushOptions } from "../outbox.ts";
import { followAuditFile } from "./audit-file.ts";
import { evidenceHandler } from "./handler.ts";
import { EvidenceIntake } from "./intake.ts";

const request = {
  uid: "r-1",
  operation: "CREATE",
  name: "web",
  resource: { resource: "pods" },
  userInfo: { username: "bob" },
};
const review = { kind: "AdmissionReview", request };

async function start() {
  const state = { now: 0, events: 0 };
  const clock = { ...systemClock, now: () => state.now, monotonic: () => state.now };
  const pushed: (PushOptions & { record: ClusterRecord })[] = [];
  const outbox = {
    excessBytes: 0,
    room: async () => {},
    push: (record: ClusterRecord, options = {}) => void pushed.push({ record, ...options }),
  };
  const status = () => ({ scopes: [], counters: state }) as unknown as CollectorStatus;
  const warnings: object[] = [];
  const logger = { ...silentLogger, warn: (fields: object) => void warnings.push(fields) };
  const intake = new EvidenceIntake({
    cluster: "a/b",
    providerNames: { "a/b": ["main"] },
    sources: ["audit", "admission"],
    clock,
    logger,
  });
  const redactor = createRedactor({ key: Buffer.from("key"), cluster: "a/b" });
  intake.attach({ collector: { outbox, status, knows: () => false, reportSoon() {} }, redactor });
  const tokens = { audit: "audit-token", admission: "admission-token" };
  const server = http.createServer(evidenceHandler({ tokens, intakes: new Map([["a/b", intake]]), clock }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const post = (path: string, body: unknown, headers = {}) =>
    fetch(url + path, { method: "POST", body: JSON.stringify(body), headers });
  return { state, pushed, outbox, intake, url, post, warnings };
}

it("refuses a sender without that route's token, and stores nothing", async () => {
  const { post, pushed } = await start();
  for (const path of ["/audit", "/audit/admission-token", "/admission/audit-token", "/admission/a%2Fb"])
    expect((await post(path, event, { authorization: "Bearer wrong" })).status).toBe(401);
  expect((await post("/audit/other/audit-token", event)).status).toBe(404);
  expect((await post("/audit/audit-token", "text")).status).toBe(400);
  expect(pushed).toEqual([]);
});

it("answers /audit only once the bus has the evidence", async () => {
  const { post, pushed } = await start();
  let isAnswered = false;
  const reply = post("/audit/a%2Fb", event, { authorization: "Bearer audit-token" }).finally(
    () => (isAnswered = true),
  );
  await vi.waitFor(() => expect(pushed).toHaveLength(1));
  await post("/audit/audit-token", { ...event, verb: "get" });
  expect(isAnswered).toBe(false);
  pushed[0]!.onAcknowledged!();
  expect((await reply).status).toBe(200);
});

it("passes on the start of a large batch before its end has come, in any order of its fields", async () => {
  const { url, pushed, intake } = await start();
  const items = Array.from({ length: 30 }, (_, i) => ({
    ...event,
    auditID: `${i}`,
    padding: "x".repeat(1e5),
  }));
  const body = JSON.stringify({ items, kind: "EventList", apiVersion: "audit.k8s.io/v1" });
  const sent = http.request(`${url}/audit/audit-token`, { method: "POST" });
  sent.write(body.slice(0, -1000));
  await vi.waitFor(() => expect(pushed).not.toEqual([]), { timeout: 10_000 });
  sent.end(body.slice(-1000));
  await vi.waitFor(() => pushed.at(-1)!.onAcknowledged!(), { timeout: 10_000 });
  expect((await once(sent, "response"))[0].statusCode).toBe(200);
  expect(pushed.map(({ record }) => record)).toMatchObject(
    items.map(({ auditID }) => ({ evidence: { auditId: auditID } })),
  );
  expect(intake.sources.get("audit")!.counts.get("kept")).toBe(30);
});

it("outlives a sender that hangs up in the middle of a batch", async () => {
  const { url, intake } = await start();
  const sent = http.request(`${url}/audit/audit-token`, { method: "POST" }).on("error", () => {});
  sent.write("[{", () => sent.destroy());
  await vi.waitFor(() => expect(intake.sources.get("audit")!.counts.get("unreadable")).toBe(1));
});

it("counts the events of another cluster, and says once how to claim them", async () => {
  const { post, pushed, intake, warnings } = await start();
  const [other, own] = ["staging", "main"].map((name) => ({
    resourceId: `/managedClusters/${name}`,
    properties: { log: JSON.stringify(event) },
  }));
  const reply = post("/audit/audit-token", { records: [other, own, other] });
  await vi.waitFor(() => pushed[0]!.onAcknowledged!());
  await reply;
  expect(Object.fromEntries(intake.sources.get("audit")!.counts)).toEqual({ "other-cluster": 2, kept: 1 });
  expect(warnings).toMatchObject([{ hint: expect.stringContaining("providerNames") }]);
});

it("allows every review, and drops its evidence rather than wait for the bus", async () => {
  const { post, pushed, outbox, intake } = await start();
  const answer = async (body: unknown) => (await post("/admission/admission-token?timeout=1s", body)).json();
  expect(await answer(review)).toMatchObject({ response: { uid: "r-1", allowed: true } });
  await vi.waitFor(() => expect(pushed).toHaveLength(1));
  outbox.excessBytes = Infinity;
  for (const body of [review, "nonsense"])
    expect(await answer(body)).toMatchObject({ response: { allowed: true } });
  await vi.waitFor(() =>
    expect(Object.fromEntries(intake.sources.get("admission")!.counts)).toEqual({
      kept: 1,
      dropped: 1,
      unreadable: 1,
    }),
  );
});

it("refuses an oversized body before it is sent", async () => {
  const { url } = await start();
  const sent = http.request(`${url}/audit/audit-token`, {
    method: "POST",
    headers: { "content-length": 2 ** 30 },
  });
  sent.on("error", () => {}).flushHeaders();
  expect((await once(sent, "response"))[0].statusCode).toBe(413);
  sent.destroy();
});

it("calls a source silent only while the cluster changes, and takes a dry run for a sign of life", async () => {
  const { post, state, intake } = await start();
  const silent = () =>
    intake
      .statuses()
      .filter((status) => status.silent)
      .map(({ source }) => source);
  state.now += HOUR;
  expect(silent()).toEqual([]);
  state.events += 1;
  await post("/admission/admission-token", { ...review, request: { ...request, dryRun: true } });
  await vi.waitFor(() => expect(silent()).toEqual(["audit"]));
});

it("follows an audit log across half-written lines, rotation and a restart", async () => {
  const folder = await mkdtemp(join(tmpdir(), "spoor-audit-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const file = join(folder, "audit.log");
  const lines: string[] = [];
  async function followUntil(count: number, meanwhile = async () => {}) {
    const stop = new AbortController();
    const deliver = async (more: string[]) => lines.push(...more) > 0;
    const options = {
      file,
      positionFile: join(folder, "position"),
      deliver,
      clock: systemClock,
      logger: silentLogger,
    };
    const following = followAuditFile(options, stop.signal);
    await meanwhile();
    await vi.waitFor(() => expect(lines).toHaveLength(count), { timeout: 10_000 });
    stop.abort();
    await following;
  }
  await followUntil(1, () => appendFile(file, "one\ntw"));
  await appendFile(file, "o\n");
  await rename(file, join(folder, "audit-2026-01-01T00-00-00.000.log"));
  await appendFile(file, "three\n");
  await followUntil(3);
  await followUntil(4, () => appendFile(file, "four\n"));
  expect(lines).toEqual(["one", "two", "three", "four"]);
});
