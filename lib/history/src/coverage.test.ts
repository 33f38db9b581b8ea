import { recordOfEvidence } from "@spoor/core/changes/record";
import { NO_EVIDENCE } from "@spoor/core/evidence/evidence";
import { DAY, HOUR, isoTime, MINUTE, SECOND } from "@spoor/core/general/clock";
import { configMap as cm, createTestArchive, type TestArchive } from "@spoor/processor/testing/test-archive";
import { beforeEach, describe, expect, it } from "vitest";
import { type CoverageQuery, describeCoverage } from "./coverage.ts";
import { getObjects } from "./objects.ts";

const TYPES = ["configmaps", "pods", "secrets"];

let t: TestArchive;
let run: number;
let serial: number;
let rv: number;

const send = (records: any[]) =>
  t.send(records.map((record) => ({ ...record, run: `run-${run}`, serial: ++serial })));
const report = (more = {}, state = "watching") =>
  send([{ ...t.report(TYPES.map((type) => ({ type, state }))), ...more }]);
/** A list at a new version leaves a gap. One at the same version only says that the watch has missed nothing. */
const list = (version = ++rv) => send(TYPES.map((type) => t.page(version, [], { type })));
const coverage = (query: CoverageQuery = {}) => t.ask((fleet) => describeCoverage(fleet, query));
const now = () => isoTime(t.clock.now());

/** Gives the times at which the collector was last heard from, and came back. */
async function restartAfter(ms: number) {
  const from = now();
  t.advance(ms);
  [run, serial] = [run + 1, 0];
  await send([t.probe(rv)]);
  return { from, to: now() };
}

beforeEach(async () => {
  t = createTestArchive();
  [run, serial, rv] = [1, 0, 1];
  await send([t.probe(1), ...TYPES.map((type) => t.page(1, [], { type }))]);
  await report();
});

describe("a stop", () => {
  it("shows at once after a clean shutdown, and afterwards as one that missed nothing", async () => {
    await report({ stopped: true });
    const from = now();
    t.advance(SECOND);
    expect(await coverage()).toMatchObject({
      clusters: [{ state: "stopped" }],
      outages: [{ from, to: null, collector: "stopped", mayHaveMissed: true }],
      warnings: [`prod: the record stops at ${from}, when the collector was shut down`],
    });
    expect((await t.search({ until: from })).warnings).toEqual([]);

    const { to } = await restartAfter(6 * MINUTE);
    expect((await coverage()).outages).toMatchObject([{ to, mayHaveMissed: true }]);
    await report();
    expect(await coverage()).toMatchObject({
      clusters: [{ state: "recording" }],
      outages: [{ from, to, reason: "stopped", mayHaveMissed: false, scopes: [] }],
      warnings: [],
    });
  });

  it("shows although the new collector's first record is evidence", async () => {
    const from = now();
    t.advance(MINUTE);
    [run, serial] = [run + 1, 0];
    const request = { ...NO_EVIDENCE, source: "audit", user: "alice", verb: "patch", resource: "configmaps" };
    await send([recordOfEvidence({ ...request, began: t.clock.now(), ended: t.clock.now() }), t.probe(rv)]);
    expect(t.processor.status().deadLetters).toBe(0);
    expect((await coverage()).outages).toMatchObject([{ from, to: now(), collector: "silent" }]);
  });

  it("is one outage with its gaps, which do not reach back over what was recorded", async () => {
    t.advance(2 * MINUTE);
    await send([t.event(1, cm("a", ++rv))]);
    const before = isoTime(t.clock.now() - 1);
    const { from } = await restartAfter(50 * SECOND);
    await list();
    const to = now();
    await report();
    const { outages, gaps } = await coverage();
    expect(outages).toEqual([
      {
        cluster: "prod",
        from,
        to,
        reason: "not watched",
        collector: "silent",
        mayHaveMissed: true,
        scopes: TYPES.map((type) => ({ type })),
      },
    ]);
    expect(gaps.map((gap) => gap.from)).toEqual([from, from, from]);
    expect((await t.search({ until: before })).warnings).toEqual([]);
  });

  it.each([
    ["was failing", () => report({}, "failing")],
    ["had just listed again", () => list()],
    [
      "had long been forbidden",
      async () => {
        for (let i = 0; i < 3; i++) {
          t.advance(5 * MINUTE);
          await report({}, "forbidden");
        }
      },
    ],
  ])("does not hide the time before it when the collector %s", async (_, trouble) => {
    const start = now();
    t.advance(MINUTE);
    await trouble();
    t.advance(MINUTE);
    await send([t.probe(rv)]);
    await restartAfter(50 * SECOND);
    await list();
    await report();
    const { outages, warnings } = await coverage({ since: start, until: start });
    expect([outages, warnings]).toMatchObject([
      [{ reason: "not watched", mayHaveMissed: true }],
      [expect.stringContaining("not watched")],
    ]);
  });

  it("does not claim to have missed nothing while the collector cannot read", async () => {
    await restartAfter(MINUTE);
    await report({}, "failing");
    expect((await coverage()).outages).toMatchObject([
      { reason: "failing", to: null },
      { collector: "silent", mayHaveMissed: true },
    ]);
  });

  it("is open while the collector is silent, and any time after its last record is warned of", async () => {
    const from = now();
    const until = isoTime(t.clock.now() + MINUTE);
    t.advance(HOUR);
    expect((await coverage()).outages).toMatchObject([{ from, to: null, collector: "silent" }]);
    expect((await t.search({ until })).warnings).toEqual([`prod: the record stops at ${from}`]);
  });
});

it("gives each outage once across pages, also from the catalog and past the limit on gaps", async () => {
  const ends: string[] = [];
  for (let i = 0; i < 340; i++) {
    t.advance(2 * MINUTE);
    await list(rv);
    await restartAfter(MINUTE);
    await list();
    ends.unshift(now());
  }
  await t.upkeep({});
  const first = await coverage();
  expect([first.gaps.length, first.gapsLeftOut]).toEqual([1000, 20]);
  const second = await coverage({ cursor: first.next! });
  expect(second).toMatchObject({ clusters: [], next: null });
  expect([...first.outages, ...second.outages].map(({ to }) => to)).toEqual(ends);
});

it("warns of a catch-up only when an end of the range lies inside it", async () => {
  const before = t.clock.now();
  t.advance(MINUTE);
  await send([t.event(1, cm("a", 2), { notBefore: before + SECOND })]);
  const inside = isoTime(before + 30 * SECOND);
  t.advance(MINUTE);
  expect(await t.search({ since: isoTime(before), until: now() })).toMatchObject({
    gaps: [{ reason: "late" }],
    warnings: [],
  });
  for (const { warnings } of [
    await t.search({ since: inside }),
    await t.search({ until: inside }),
    await t.ask((fleet) => getObjects(fleet, { at: inside })),
  ])
    expect(warnings).toEqual([expect.stringContaining("late")]);
  expect((await coverage()).outages).toMatchObject([{ reason: "late", mayHaveMissed: false }]);
});

it("does not call a cluster recording whose record ends in the future, and shows the wrong clock later", async () => {
  const ahead = t.clock.now() + 30 * DAY;
  await report({ time: ahead, opened: ahead, clockSkewMs: HOUR });
  expect(await coverage()).toMatchObject({
    clusters: [{ state: "unknown", clockSkewMs: HOUR }],
    warnings: [expect.stringContaining("ends in the future")],
  });
  await report();
  const limited = await t.ask((fleet) => describeCoverage(fleet, { kind: "cm" }), { namespaces: ["shop"] });
  expect(limited.clusters).toMatchObject([{ state: "recording" }]);
  expect(limited.warnings).toEqual([expect.stringMatching(/a gap in all types .*wrong clock/)]);
});

it("does not take a damaged head for an empty archive", async () => {
  t = createTestArchive();
  await t.store.create("heads/prod.json", Buffer.from("{"));
  for (const { hint } of [await coverage(), await t.search()]) expect(hint).toContain("damaged");
});
