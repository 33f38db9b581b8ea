/** Holds the answers to a naive model: a plain list of every revision. */
import { DAY, HOUR, isoTime } from "@spoor/core/general/clock";
import { diffObjects } from "@spoor/core/diff/diff";
import { matches, parseFilter } from "@spoor/core/filter/filter";
import { valueAt } from "@spoor/core/paths/path";
import { seeded } from "@spoor/core/testing/objects";
import {
  configMap,
  createTestArchive,
  type TestArchive,
  writtenBy,
} from "@spoor/processor/testing/test-archive";
import fc from "fast-check";
import { expect, it } from "vitest";
import { blameObject } from "./blame/blame.ts";
import { BOOKKEEPING } from "@spoor/core/diff/ignore";
import { changesAfter } from "./follow.ts";
import { diffBetween } from "./net-diff.ts";
import { getObjects } from "./objects.ts";
import { searchChanges } from "./search.ts";
import { countChanges } from "./stats.ts";

const pick = fc.constantFrom;
const step = fc.record({
  cluster: pick("eu", "us"),
  namespace: pick("shop", "ops"),
  name: pick("a", "b"),
  action: pick("set", "set", "set", "unset", "label", "delete"),
  key: pick("x", "y", "z"),
  value: pick("one", "two", 'say "Three"'),
  manager: pick("helm", "kubectl"),
  pauseMs: pick(-1000, -1000, 0, HOUR, DAY),
  commits: fc.boolean(),
});
const query = fc
  .record(
    {
      cluster: pick("e*", "!eu"),
      namespace: pick("shop", "!shop"),
      name: pick("a", "b*"),
      labels: pick("tier=one", "!tier"),
      actor: pick("helm", "!helm"),
      path: pick("data.x", "metadata.labels"),
      text: pick('"three"', "WO", "data.y", "ops"),
      type: pick("update", "!create"),
      since: pick("1d", "3d"),
    },
    { requiredKeys: [] },
  )
  .map((all) => Object.fromEntries(Object.entries(all).slice(0, 3)));

type Row = {
  id: string;
  cluster: string;
  sequence: number;
  key: string;
  time: number;
  type: string;
  object: any;
  change: any;
};

async function play(t: TestArchive, steps: any[]) {
  const rows: Row[] = [];
  const clusters = new Map(["eu", "us"].map((name) => [name, { rv: 1, records: [t.page(1, [])] as any[] }]));
  for (const { cluster, namespace, name, action, key, value, manager, pauseMs, commits } of steps) {
    const state = clusters.get(cluster)!;
    const identity = `${cluster}/${namespace}/${name}`;
    const last = rows.findLast((row) => row.key === identity);
    const before = last?.type === "delete" ? undefined : last?.object;
    const data = { ...before?.data, ...(action === "set" && { [key]: value }) };
    if (action === "unset") delete data[key];
    const labels = action === "label" ? { tier: value.slice(0, 3) } : (before?.metadata.labels ?? {});
    const object = writtenBy(
      manager,
      configMap(name, state.rv + 1, data, {
        namespace,
        labels,
        uid: before?.metadata.uid ?? `u${rows.length}`,
      }),
    );
    const type = !before ? "create" : action === "delete" ? "delete" : "update";
    const fields = type === "update" ? diffObjects(before, object, BOOKKEEPING) : [];
    t.advance(pauseMs);
    state.records.push(t.event(state.rv++, object, { deleted: type === "delete" }));
    if (commits) await t.send(state.records.splice(0), cluster);
    if (type === "update" && fields.length === 0) continue;
    const sequence = rows.filter((row) => row.cluster === cluster).length + 1;
    const change = {
      cluster,
      type,
      apiVersion: "v1",
      kind: "ConfigMap",
      namespace,
      name,
      time: isoTime(t.clock.now()),
      fields,
    };
    rows.push({
      id: `${cluster}:${sequence}`,
      cluster,
      sequence,
      key: identity,
      time: t.clock.now(),
      type,
      object,
      change,
    });
  }
  for (const [cluster, { records }] of clusters) await t.send(records, cluster);
  // Who did what is tested elsewhere. Here the filters only need to agree on it.
  for (const { id, actor } of (await t.search()).items)
    rows.find((row) => row.id === id)!.change.actor = actor;
  return rows;
}

function stateAt(rows: Row[], time: number) {
  const last = new Map(rows.filter((row) => row.time <= time).map((row) => [row.key, row]));
  return [...last.values()].filter(({ type }) => type !== "delete");
}

async function allPages(read: (cursor?: string) => Promise<any>) {
  const pages = [await read()];
  while (pages.at(-1).next) pages.push(await read(pages.at(-1).next));
  return pages;
}

async function compare(t: TestArchive, rows: Row[], input: any, moments: number[]) {
  const expired = new Map(
    await t.ask((fleet) =>
      Promise.all(fleet.clusters.map(async (one) => [one.cluster, await one.expiredThrough()] as const)),
    ),
  );
  const isKept = (row: Row) => row.sequence > expired.get(row.cluster)!;
  const horizon = Math.max(0, ...rows.filter((row) => !isKept(row)).map(({ time }) => time));

  const filter = parseFilter(input, { now: t.clock.now() });
  const wanted = rows.filter((row) => isKept(row) && matches(filter, row.change, row.object.metadata.labels));
  const log = await allPages((cursor) =>
    t.ask((fleet) => searchChanges(fleet, { ...input, limit: 3, cursor }, 2)),
  );
  expect(log.flatMap(({ items }) => items.map(({ id, fields }: any) => [id, fields]))).toEqual(
    wanted
      .toSorted((a, b) => b.time - a.time || a.cluster.localeCompare(b.cluster) || b.sequence - a.sequence)
      .map(({ id, change }) => [id, change.fields]),
  );
  const counts = await allPages((cursor) => t.ask((fleet) => countChanges(fleet, { ...input, cursor }, 2)));
  expect(counts.reduce((sum, { total }) => sum + total, 0)).toBe(wanted.length);
  const followed = await t.ask((fleet) => changesAfter(fleet, { ...input, position: "p" }));
  expect(followed.items.map(({ change }) => change.id)).toEqual(
    wanted.toSorted((a, b) => a.cluster.localeCompare(b.cluster)).map(({ id }) => id),
  );

  const [since, until] = moments
    .map((i) => Math.max(horizon, rows[i % rows.length]!.time))
    .sort((a, b) => a - b) as [number, number];
  const [before, after] = [stateAt(rows, since), stateAt(rows, until)];
  const objects = await allPages((cursor) =>
    t.ask((fleet) => getObjects(fleet, { at: isoTime(since), limit: 2, cursor })),
  );
  expect(objects.flatMap(({ items }) => items.map(({ object }: any) => object))).toEqual(
    before.toSorted((a, b) => (a.key < b.key ? -1 : 1)).map(({ object }) => object),
  );

  const differences = [...new Set([...before, ...after].map(({ key }) => key))].sort().flatMap((key) => {
    const [from, to] = [before, after].map((state) => state.find((row) => row.key === key)?.object);
    const fields = from && to ? diffObjects(from, to, BOOKKEEPING) : [];
    return from && to && fields.length === 0
      ? []
      : [
          [
            key,
            !from ? "create" : !to ? "delete" : from.metadata.uid === to.metadata.uid ? "update" : "recreate",
            fields,
          ],
        ];
  });
  const diff = await allPages((cursor) =>
    t.ask((fleet) => diffBetween(fleet, { since: isoTime(since), until: isoTime(until), limit: 2, cursor })),
  );
  expect(
    diff.flatMap(({ items }) =>
      items.map((item: any) => [`${item.cluster}/${item.namespace}/${item.name}`, item.type, item.fields]),
    ),
  ).toEqual(differences);

  for (const { key, cluster, object } of after) {
    const { name, namespace, uid } = object.metadata;
    const life = rows.filter(
      (row) => row.key === key && row.object.metadata.uid === uid && row.time <= until,
    );
    const { lines } = await t.ask((fleet) =>
      blameObject(fleet, { cluster, namespace, kind: "cm", name, at: isoTime(until) }),
    );
    for (const { path, change } of lines.filter((line) => typeof valueAt(object, line.path) === "string")) {
      const origin =
        life[life.findLastIndex((row) => valueAt(row.object, path) !== valueAt(object, path)) + 1]!;
      expect(change, path).toBe(isKept(origin) ? origin.id : undefined);
    }
  }
}

it("answers log, stats, get, diff and blame as the model does, through upkeep and retention", async () => {
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 1, maxLength: 45, size: "max" }),
    query,
    fc.array(fc.nat(99), { minLength: 2, maxLength: 2 }),
    async (steps, input, moments) => {
      const t = createTestArchive();
      const rows = await play(t, steps);
      await compare(t, rows, input, moments);
      for (const upkeep of [{ seal: "now" as const }, { retentionMs: 3 * DAY }]) {
        for (const cluster of ["eu", "us"])
          for (const wait of [0, HOUR]) await (t.advance(wait), t.upkeep(upkeep, cluster));
        await compare(t, rows, input, moments);
      }
    },
  );
  await fc.assert(property, { ...seeded, numRuns: seeded.numRuns / 25 });
}, 600_000);

it("pages each change once while new ones arrive and files are merged", async () => {
  const t = createTestArchive();
  let rv = 1;
  const write = () =>
    t.send([
      t.event(rv, configMap("a", ++rv, { n: String(rv) }), { time: t.clock.now() - (t.clock.now() % 4000) }),
    ]);
  await t.send([t.page(1, [])]);
  for (let i = 0; i < 30; i++) await write();
  const pages = await allPages(async (cursor) => {
    const page = await t.search({ limit: 2, cursor });
    await write();
    return page;
  });
  expect(pages.flatMap(({ items }) => items.map(({ id }: any) => id))).toEqual(
    Array.from({ length: 30 }, (_, i) => `prod:${30 - i}`),
  );
});
