import type { RecordSink } from "@spoor/bus/bus";
import { encodeMessages } from "@spoor/bus/codec";
import { event } from "@spoor/bus/testing/records";
import type { ClusterRecord } from "@spoor/core/changes/record";
import { MINUTE } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import { silentLogger } from "@spoor/core/general/logger";
import { configMap, createTestArchive, type TestArchive } from "@spoor/processor/testing/test-archive";
import { describe, expect, it, onTestFinished } from "vitest";
import { type Batching, Outbox } from "./outbox.ts";
import { ManualClock } from "./testing/manual-clock.ts";

const LINGER_MS = 100;

/** `send` stands for the bus. `sends` holds the versions of each try, and `acknowledged` those that were confirmed. */
function start(send: RecordSink["send"] = async () => {}, batching: Partial<Batching> = {}) {
  const clock = new ManualClock();
  const sends: string[] = [];
  const acknowledged: string[] = [];
  const logs: string[] = [];
  const log = (level: string) => (fields: object, message: string) =>
    void logs.push(`${level}: ${message} ${JSON.stringify(fields)}`);
  const versionOf = (record: ClusterRecord) => ("rv" in record ? record.rv : record.record);
  const outbox = new Outbox({
    cluster: "prod",
    sink: { send: (cluster, records) => (sends.push(records.map(versionOf).join()), send(cluster, records)) },
    clock,
    logger: { ...silentLogger, info: log("info"), warn: log("warn"), error: log("error") },
    lingerMs: LINGER_MS,
    ...batching,
  });
  const abandon = new AbortController();
  onTestFinished(() => abandon.abort());
  const push = (...records: ClusterRecord[]) => {
    for (const record of records)
      outbox.push(record, { onAcknowledged: () => acknowledged.push(versionOf(record)) });
  };
  return { outbox, clock, sends, acknowledged, logs, push, abandon, running: outbox.run(abandon.signal) };
}

/** A bus whose sends end only when the test says so. */
function slowBus() {
  const pending: (() => void)[] = [];
  return {
    send: () => new Promise<void>((resolve) => pending.push(resolve)),
    answer: () => pending.shift()!(),
  };
}

it("lets records that come within the linger share a send", async () => {
  const { clock, sends, push } = start();
  push(event(1));
  await clock.advance(LINGER_MS - 1);
  push(event(2));
  expect(sends).toEqual([]);
  await clock.advance(1);
  expect(sends).toEqual(["1,2"]);
});

it("holds a lazy record until one comes that is worth a send", async () => {
  const { outbox, clock, sends, push } = start();
  outbox.push(event(1), { lazy: true });
  await clock.advance(MINUTE);
  expect(sends).toEqual([]);
  push(event(2));
  await clock.advance(LINGER_MS);
  expect(sends).toEqual(["1,2"]);
});

it("keeps one send outstanding, and acknowledges only what that send held", async () => {
  const bus = slowBus();
  const { clock, sends, acknowledged, push } = start(bus.send);
  push(event(1));
  await clock.advance(LINGER_MS);
  push(event(2), event(3));
  await clock.advance(MINUTE);
  expect([sends, acknowledged]).toEqual([["1"], []]);
  bus.answer();
  await clock.advance(0);
  expect([sends, acknowledged]).toEqual([["1", "2,3"], ["1"]]);
});

it("caps a send, sends a larger record alone, and has no room while it is full", async () => {
  const bus = slowBus();
  const { outbox, clock, sends, push, abandon } = start(bus.send, { maxBytes: 1000 });
  push(event(1), event(2), event(3, "x".repeat(5000)), event(4));
  let hasRoom = false;
  void outbox.room(abandon.signal).then(() => (hasRoom = true));
  await clock.advance(0);
  expect([sends, hasRoom]).toEqual([["1,2"], false]);
  bus.answer();
  await clock.advance(0);
  expect([sends, hasRoom]).toEqual([["1,2", "3"], true]);
});

it("sends what is left when it is closed, and then ends", async () => {
  const { outbox, acknowledged, push, running } = start();
  outbox.push(event(1), { lazy: true });
  push(event(2));
  outbox.close();
  await running;
  expect([acknowledged, outbox.counters.records]).toEqual([["2"], 2]);
});

it("ends in the middle of a send when it is abandoned, and acknowledges nothing afterwards", async () => {
  const bus = slowBus();
  const { clock, acknowledged, push, abandon, running } = start(bus.send);
  push(event(1));
  await clock.advance(LINGER_MS);
  abandon.abort();
  await running;
  bus.answer();
  await clock.advance(0);
  expect(acknowledged).toEqual([]);
});

it.each([
  ["an outage", "unavailable", /^warn: cannot send records; retrying/],
  ["a refusal", "invalid", /^error: the bus refuses records.*Mend it/],
  ["a loss of rights", "denied", /^error: the bus refuses records.*Mend it/],
] as const)("keeps its records in order through %s, and logs that once", async (_, kind, line) => {
  let isFailing = true;
  const { clock, sends, acknowledged, logs, push } = start(async () => {
    if (isFailing) throw new SpoorError(kind, "no", { hint: "Mend it." });
  });
  push(event(1));
  await clock.advance(MINUTE);
  push(event(2));
  await clock.advance(MINUTE);
  expect([new Set(sends), acknowledged, logs]).toEqual([new Set(["1"]), [], [expect.stringMatching(line)]]);
  isFailing = false;
  await clock.advance(MINUTE);
  expect([acknowledged, logs[1]]).toEqual([["1", "2"], expect.stringContaining("sending records again")]);
});

describe("a record that can never fit in a message", () => {
  const MAX_BYTES = 2000;
  // A stub keeps the name, and some kinds allow names of any length.
  const huge = (rv: number) => configMap("x".repeat(MAX_BYTES), rv);

  async function record(recordsOf: (t: TestArchive) => ClusterRecord[]) {
    const t = createTestArchive();
    await t.send([t.probe(1), t.page(1, [configMap("a", 1)])]);
    const { outbox, push, logs, running } = start(async (_, records) => {
      encodeMessages(records, { maxBytes: MAX_BYTES });
      await t.send([...records]);
    });
    push(...recordsOf(t));
    outbox.close();
    await running;
    const holes = Object.values((await t.head()).types).flatMap(({ spans }) =>
      spans.map(({ hole }) => hole?.reason),
    );
    return { story: await t.story(), holes, logs };
  }

  it.each([
    ["an event", (t: TestArchive): ClusterRecord => t.event(1, huge(2))],
    ["a page", (t: TestArchive): ClusterRecord => t.page(2, [huge(2)])],
  ])("opens a gap at once if it is %s", async (_, lost) => {
    expect(await record((t) => [lost(t)])).toMatchObject({
      holes: ["records lost"],
      logs: [expect.stringMatching(/^error: a record is lost/)],
    });
  });

  it("does not hold up those behind it", async () => {
    const { story } = await record((t) => [t.event(1, huge(2)), t.event(2, configMap("a", 3, { k: "v" }))]);
    expect(story).toEqual(["baseline a@1", "update? a@3"]);
  });

  it("is only logged if it holds no object", async () => {
    const scope = { type: "configmaps", state: "failing", message: "x".repeat(MAX_BYTES) };
    const { story, logs } = await record((t) => [
      t.report([scope]),
      t.event(1, configMap("a", 2, { k: "v" })),
    ]);
    expect([story, logs]).toEqual([
      ["baseline a@1", "update a@2"],
      [expect.stringContaining("a report record")],
    ]);
  });
});
