import { recordOfEvidence } from "@spoor/core/changes/record";
import { NO_EVIDENCE } from "@spoor/core/evidence/evidence";
import { SECOND } from "@spoor/core/general/clock";
import { expect, it } from "vitest";
import { configMap as cm, createTestArchive } from "../testing/test-archive.ts";

it("opens a gap if a new collector finds lower versions too soon to be sure of a restore", async () => {
  const t = createTestArchive();
  await t.send([t.page(10, [cm("a", 10)]), t.event(10, cm("a", 12, { n: "undone" }))]);
  t.advance(3 * SECOND);
  await t.send([
    t.probe(10, { run: "new", serial: 1 }),
    t.page(10, [cm("a", 10)]),
    t.event(10, cm("b", 11)),
    t.event(11, cm("a", 13, { m: "new" })),
  ]);
  expect(await t.story()).toEqual(["baseline a@10", "update a@12", "update? a@13"]);
  expect((await t.search()).gaps).toMatchObject([{ reason: "rebuilt", to: null }]);

  await t.send([t.page(13, [cm("a", 13, { m: "new" }), cm("b", 11)])]);
  expect((await t.story()).at(-1)).toBe("create? b@11");
  expect((await t.search()).gaps).toMatchObject([{ reason: "rebuilt", to: expect.any(String) }]);
});

it.each(["before", "after"])(
  "names the writer from %s a restore only there, though the version is used again",
  async (side) => {
    const t = createTestArchive();
    const before = t.event(10, cm("a", 11, { n: "before" }));
    await t.send([t.page(10, [cm("a", 10)]), before]);
    t.advance(20 * SECOND);
    const rewound = { after: before.time, before: t.clock.now() };
    await t.send([t.probe(10, { rewound }), t.page(10, [cm("a", 10)])]);
    const after = t.event(10, cm("a", 11, { n: "after" }));
    const { time } = side === "before" ? before : after;
    const target = { resource: "configmaps", namespace: "shop", name: "a", uid: "uid-a" };
    const request = { source: "audit", verb: "update", base: "10", result: "11", user: "alice" };
    await t.send([
      after,
      recordOfEvidence({ ...NO_EVIDENCE, ...target, ...request, began: time - 5, ended: time }),
    ]);
    const named = (await t.search()).items.filter(({ actor }) => actor.grade === "exact");
    expect(named.map(({ fields }) => fields[0]?.after)).toEqual([side]);
  },
);
