import { encodeMessages } from "@spoor/bus/codec";
import { HOUR } from "@spoor/core/general/clock";
import { rangeOfNamespace } from "@spoor/core/changes/key-range";
import { createRedactor } from "@spoor/core/redaction/redactor";
import { Snapshot } from "@spoor/core/objects/snapshot";
import { beforeEach, describe, expect, it } from "vitest";
import { createProcessor, IDLE_MS } from "./processor.ts";
import { configMap as cm, createTestArchive, START, type TestArchive } from "./testing/test-archive.ts";

let t: TestArchive;
beforeEach(() => {
  t = createTestArchive();
});
const gaps = async () =>
  (await t.search()).gaps.map(
    ({ reason, to, namespace }) => `${reason}${namespace ? ` in ${namespace}` : ""}${to ? "" : ", open"}`,
  );

describe("lists", () => {
  it("makes the first a silent baseline, with no gap", async () => {
    await t.send([t.probe(10), t.page(10, [cm("a", 1), cm("b", 2)])]);
    expect(await t.story()).toEqual(["baseline a@1", "baseline b@2"]);
    expect(await t.search()).toMatchObject({ items: [], gaps: [] });
  });

  it("infers the creation of what is younger than the recording", async () => {
    const creationTimestamp = new Date(START + HOUR).toISOString();
    await t.send([t.probe(1)]);
    t.advance(2 * HOUR);
    await t.send([t.page(10, [cm("new", 9, {}, { creationTimestamp }), cm("old", 2)])]);
    expect(await t.story()).toEqual(["create? new@9", "baseline old@2"]);
    expect((await t.search()).items[0]!.notBefore).toBe(creationTimestamp);
  });

  it("gives only real differences later, inferred, and the gap", async () => {
    await t.send([t.page(10, [cm("edited", 1), cm("gone", 2), cm("replaced", 3), cm("touched", 4)])]);
    t.restart();
    await t.send([
      t.page(20, [
        cm("added", 11),
        cm("edited", 12, { k: "v" }),
        cm("replaced", 13, {}, { uid: "other" }),
        cm("touched", 14),
      ]),
    ]);
    expect((await t.story()).slice(4)).toEqual([
      "create? added@11",
      "update? edited@12",
      "delete? replaced@13",
      "create? replaced@13",
      "delete? gone@20",
    ]);
    expect(await gaps()).toEqual(["not watched"]);
  });

  it("deletes only within its own range and type", async () => {
    const other = cm("b", 2, {}, { namespace: "shop-2" });
    await t.send([t.page(10, [other, cm("a", 1)])]);
    await t.send([t.page(20, [], { type: "secrets" }), t.page(20, [], { range: rangeOfNamespace("shop") })]);
    expect((await t.story()).slice(2)).toEqual(["delete? a@20"]);
    expect(await gaps()).toEqual(["not watched in shop"]);
  });

  it("records no gap for a list at the cursor, and skips one from before it", async () => {
    await t.send([
      t.page(10, [cm("a", 1)]),
      t.event(10, cm("b", 11)),
      t.page(11, [cm("a", 1), cm("b", 11)]),
      t.page(10, []),
    ]);
    expect(await t.story()).toEqual(["baseline a@1", "create b@11"]);
    expect(await gaps()).toEqual([]);
  });
});

describe("events", () => {
  it("archives a replay once, and writes nothing for it", async () => {
    const records = [
      t.page(10, []),
      t.event(10, cm("a", 11)),
      t.event(11, cm("a", 12, { k: "v" })),
      t.event(12, cm("a", 13, { k: "v" }), { deleted: true }),
    ];
    await t.send(records);
    const { counter } = await t.head();
    t.restart();
    await t.send(records);
    expect(await t.story()).toEqual(["create a@11", "update a@12", "delete a@13"]);
    expect((await t.head()).counter).toBe(counter);
  });

  it("archives no change to ignored paths, but moves on", async () => {
    t = createTestArchive({ config: { ignore: [{ paths: ["data.beat"] }] } });
    await t.send([t.page(10, [cm("a", 1, { beat: "1" })]), t.event(10, cm("a", 11, { beat: "2" }))]);
    t.restart();
    await t.send([t.event(11, cm("a", 12, { beat: "3", k: "v" }))]);
    expect((await t.search()).items).toMatchObject([
      { inferred: false, fields: [{ path: "data.k", after: "v" }] },
    ]);
    expect(await gaps()).toEqual([]);
  });

  it("opens a gap where records were lost, and infers each key's first change in it", async () => {
    await t.send([
      t.page(10, [cm("a", 1), cm("b", 2)]),
      t.event(15, cm("a", 16, { n: "1" })),
      t.event(16, cm("a", 17, { n: "2" })),
      t.event(17, cm("b", 18, { n: "1" })),
    ]);
    expect((await t.story()).slice(2)).toEqual(["update? a@16", "update a@17", "update? b@18"]);
    expect(await gaps()).toEqual(["records lost, open"]);
    await t.send([t.page(18, [cm("a", 17, { n: "2" }), cm("b", 18, { n: "1" })])]);
    expect(await gaps()).toEqual(["records lost"]);
  });

  it("marks what the collector caught up on, as one gap", async () => {
    const late = { notBefore: START };
    await t.send([t.page(10, []), t.event(10, cm("a", 11), late), t.event(11, cm("b", 12), late)]);
    expect((await t.search()).items).toMatchObject(
      Array(2).fill({ inferred: false, notBefore: new Date(START).toISOString() }),
    );
    expect(await gaps()).toEqual(["late"]);
  });

  it("keeps an object's revisions in order when a clock steps back", async () => {
    await t.send([
      t.page(10, []),
      t.event(10, cm("a", 11)),
      t.event(11, cm("a", 12, { k: "v" }), { time: START - HOUR }),
    ]);
    expect(await t.story()).toEqual(["create a@11", "update a@12"]);
  });

  it("takes a new fingerprint key for no rotation, and still sees the next one", async () => {
    const secret = (key: string, rv: number, password: string) => {
      const object = { ...cm("db", rv, { password: btoa(password) }), kind: "Secret" };
      return createRedactor({ key: Buffer.from(key), cluster: "prod" }).redact(
        new Snapshot({ object }),
        object,
      ).object;
    };
    const type = "secrets";
    await t.send([
      t.page(10, [secret("old", 1, "first")], { type }),
      t.event(10, secret("new", 11, "first")),
      t.event(11, secret("new", 12, "second")),
    ]);
    expect((await t.search()).items).toMatchObject([
      { resourceVersion: "12", fields: [{ path: "data.password" }] },
    ]);
  });
});

describe("a rebuilt cluster", () => {
  it("is noticed by its versions going back, but not from a replayed probe", async () => {
    const early = t.probe(5);
    await t.send([early, t.page(100, [cm("a", 90)]), early]);
    expect(await gaps()).toEqual([]);
    t.advance(HOUR);
    await t.send([t.probe(7), t.page(7, [cm("b", 6)])]);
    expect(await t.story()).toEqual(["baseline a@90", "create? b@6", "delete? a@7"]);
    expect(await gaps()).toEqual(["rebuilt"]);
  });

  it("is noticed at once by its new identity, and the old one's records stay out", async () => {
    const old = [t.probe(100, { clusterUid: "old" }), t.page(100, [cm("a", 90)])];
    await t.send([...old, t.probe(7, { clusterUid: "new" }), t.page(7, []), ...old, t.event(7, cm("b", 8))]);
    expect(await t.story()).toEqual(["baseline a@90", "delete? a@7", "create b@8"]);
  });

  it("is told apart from two clusters that share a name", async () => {
    await t.send(["one", "two"].map((clusterUid) => t.probe(1, { clusterUid })));
    expect(t.processor.status().clusters.get("prod")!.sharesName).toBe(false);
    await t.send([t.probe(1, { clusterUid: "one" })]);
    expect(t.processor.status().clusters.get("prod")!.sharesName).toBe(true);
  });
});

it("shows a forbidden type as a gap, until its first list", async () => {
  await t.send([t.report([{ type: "configmaps", state: "forbidden" }])]);
  expect(await gaps()).toEqual(["forbidden, open"]);
  await t.send([t.page(10, []), t.report([{ type: "configmaps", state: "watching" }])]);
  expect(await gaps()).toEqual(["forbidden"]);
  expect((await t.search({ kind: "secrets" })).warnings).toEqual([
    "prod: that kind or namespace is not being watched",
  ]);
});

describe("dead letters", () => {
  const reasons = () =>
    [...t.store.blobs]
      .filter(([key]) => key.startsWith("dead-letters/"))
      .map(([, { bytes }]) => JSON.parse(Buffer.from(bytes).toString()).reason);

  it("take a bad record once, and the rest go on, with the loss declared", async () => {
    const records = [
      t.page(10, []),
      t.event(10, cm("a", 11), { snapshot: new Snapshot({ text: '{"password": hunter2' }) }),
      t.event(11, cm("b", 12)),
    ];
    await t.send(records);
    await t.send(records);
    expect(reasons()).toEqual(["an object is not valid JSON"]);
    expect(await t.story()).toEqual(["create? b@12"]);
    expect(await gaps()).toEqual(["records lost, open"]);
  });

  it("take what `sources` does not allow, in either direction", async () => {
    t = createTestArchive({ config: { sources: [{ topic: "production", clusters: ["prod-*"] }] } });
    for (const [cluster, topic] of [
      ["prod-eu", "production"],
      ["prod-us", "sandbox"],
      ["dev", "production"],
      ["test", "sandbox"],
      ["a\nb", "sandbox"],
    ]) {
      await t.send([t.page(1, [])], cluster, topic);
    }
    expect((await t.reader.heads()).map(({ cluster }) => cluster)).toEqual(["prod-eu", "test"]);
    expect(reasons()).toHaveLength(3);
  });
});

it("starts over when another writer has committed", async () => {
  const [first, second, third] = [t.page(10, []), t.event(10, cm("a", 11)), t.event(11, cm("b", 12))];
  await t.send([first]);
  const stalled = t.processor;
  t.restart();
  await t.send([second]);
  await stalled.handle(
    encodeMessages([second, third], { maxBytes: 1e6 }).map((value) => ({ topic: "", key: "prod", value })),
  );
  expect(await t.story()).toEqual(["create a@11", "create b@12"]);
  expect(stalled.status().conflicts).toBe(1);
});

it("writes two objects in a commit", async () => {
  const written: string[] = [];
  const { store } = t;
  const noting = {
    ...store,
    create: (key, bytes) => (written.push(key), store.create(key, bytes)),
    replace: (key, ...rest) => (written.push(key), store.replace(key, ...rest)),
  } as typeof store;
  t = createTestArchive({ store: noting });
  await t.send([t.page(10, [cm("a", 1)])]);
  await t.send([t.event(10, cm("b", 11)), t.event(11, cm("c", 12))]);
  expect(written.map((key) => key.split("/")[0])).toEqual(["fresh", "clusters", "heads", "fresh", "heads"]);
});

it("loads only the clusters that do not fit in its cache again", async () => {
  const clusters = Array.from({ length: 24 }, (_, i) => `c${i}`);
  const objects = Array.from({ length: 100 }, (_, i) => cm(`a${i}`, 1));
  let loads = 0;
  const get = (key, ...rest) => ((loads += Number(key.startsWith("heads/"))), t.store.get(key, ...rest));
  // Room for about half of them.
  const { handle } = createProcessor({ ...t.options, store: { ...t.store, get }, cacheBytes: 1_600_000 });
  const sendToAll = (record) => {
    const [value] = encodeMessages([record], { maxBytes: 1e6 });
    return handle(clusters.map((key) => ({ topic: "", key, value: value! })));
  };
  await sendToAll(t.page(10, objects));
  loads = 0;
  await sendToAll(t.event(10, cm("b", 11)));
  expect(loads).toBeGreaterThan(8);
  expect(loads).toBeLessThan(16);
  expect((await t.search()).items).toHaveLength(24);
});

it("refuses a head of a newer format, and leaves the records on the bus", async () => {
  await t.store.create("heads/prod.json", Buffer.from('{"format":99}'));
  await expect(t.reader.heads()).rejects.toMatchObject({ hint: "Upgrade Spoor." });
  await expect(t.send([t.page(1, [])])).rejects.toMatchObject({ hint: "Upgrade Spoor." });
  expect([...t.store.blobs.keys()]).toEqual(["heads/prod.json"]);
  expect(Buffer.from(t.store.blobs.get("heads/prod.json")!.bytes).toString()).toBe('{"format":99}');
});

it("leaves the head of a cluster to the processor that records it, until it stands still", async () => {
  await t.send([t.page(10, [cm("a", 1)])]);
  const read: string[] = [];
  const other = createProcessor({
    ...t.options,
    store: { ...t.store, get: (key) => (read.push(key), t.store.get(key)) },
  });
  async function look(afterMs: number) {
    t.advance(afterMs);
    read.length = 0;
    for (const processor of [t.processor, other]) await processor.upkeep({ idleMs: IDLE_MS });
    return [
      read.includes("heads/prod.json"),
      ...[other, t.processor].map((one) => one.status().clusters.size),
    ];
  }
  expect(await look(0)).toEqual([true, 1, 1]);
  await t.send([t.event(10, cm("a", 11, { n: "11" }))]);
  expect(await look(60_000)).toEqual([false, 0, 1]);
  expect(await look(IDLE_MS)).toEqual([true, 1, 1]);
});
