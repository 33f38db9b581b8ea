import { DAY } from "@spoor/core/general/clock";
import { expect, it } from "vitest";
import { configMap as cm, createTestArchive } from "../testing/test-archive.ts";

it("takes back the times of gaps that were sealed under a wrong clock", async () => {
  const t = createTestArchive();
  await t.send([t.page(10, [cm("a", 10)])]);
  t.advance(30 * DAY);
  await t.send([t.page(12, [cm("a", 12, { n: "12" })])]);
  await t.upkeep({ seal: "now" });
  t.advance(-30 * DAY);
  await t.send([t.probe(12)]);
  const head = await t.head();
  const gaps = [...(await t.reader.catalog(head)).gaps, ...head.gaps];
  expect(gaps).toMatchObject([
    { reason: "not watched", to: t.clock.now() },
    { reason: "wrong clock", to: t.clock.now() },
  ]);
});

it("claims no coverage up to a time that a collector noted before its clock was set back", async () => {
  const t = createTestArchive();
  await t.send([t.page(10, [], { currentAt: t.clock.now() + 30 * DAY })]);
  expect((await t.head()).types.configmaps?.spans).toMatchObject([{ completeAt: t.clock.now() }]);
});
