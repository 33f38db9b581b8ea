import { verifyArchive } from "@spoor/archive/verify";
import type { ClusterRecord } from "@spoor/core/changes/record";
import { showChange } from "@spoor/history/detail";
import { beforeEach, expect, it } from "vitest";
import { createImporter } from "./importer.ts";
import { configMap as cm, createTestArchive, type TestArchive } from "./testing/test-archive.ts";

let t: TestArchive;
beforeEach(() => {
  t = createTestArchive();
});

async function importAll(records: ClusterRecord[]) {
  const importer = createImporter(t.options);
  await importer.add(records.map((record) => ({ cluster: "prod", record })));
  return (await importer.finish()).get("prod");
}

it("adds nothing the second time, deleted and recreated objects included", async () => {
  const again = { uid: "again", creationTimestamp: "2026-02-01T00:00:00Z" };
  const stream = [
    t.imported("added", cm("a", 1)),
    t.imported("added", cm("b", 2)),
    t.imported("modified", cm("a", 3, { k: "v" })),
    t.imported("deleted", cm("a", 4, { k: "v" })),
    t.imported("deleted", cm("b", 2)),
    t.imported("added", cm("a", 6, {}, again)),
  ];
  expect(await importAll(stream)).toBe(6);
  const files = [...t.store.blobs.keys()];
  expect(await importAll(stream)).toBe(0);
  expect([...t.store.blobs.keys()]).toEqual(files);
  expect(await t.story()).toEqual([
    "create a@1",
    "create b@2",
    "update a@3",
    "delete a@4",
    "delete b@2",
    "create a@6",
  ]);
});

it.each([1, 700, 3000])(
  "stores every object whole with room for %i uncommitted bytes",
  async (maxPendingBytes) => {
    const importer = createImporter({ ...t.options, maxPendingBytes });
    const objects = Array.from({ length: 40 }, (_, i) => cm(`n${i % 7}`, i + 1, { k: "é😀".repeat(i * 3) }));
    for (const object of objects) {
      const cluster = object.metadata.name < "n2" ? "quiet" : "prod";
      await importer.add([{ cluster, record: t.imported("dump", object) }]);
    }
    await importer.finish();
    const { items } = await t.search({ type: ["baseline", "update"] });
    const changes = await t.ask((fleet) => Promise.all(items.map(({ id }) => showChange(fleet, id))));
    changes.sort((a, b) => Number(a.resourceVersion) - Number(b.resourceVersion));
    expect(changes.map(({ after }) => after)).toEqual(objects);
    expect(changes.slice(7).map(({ fields }) => fields[0]!.before)).toEqual(
      objects.slice(0, -7).map(({ data }) => (data as any).k),
    );
  },
);

it("takes a dump for baselines, and a later one for inferred changes that delete nothing", async () => {
  await importAll([t.imported("dump", cm("a", 1)), t.imported("dump", cm("b", 2))]);
  await importAll([t.imported("dump", cm("a", 5, { k: "v" }))]);
  expect(await t.story()).toEqual(["baseline a@1", "baseline b@2", "update? a@5"]);
  expect((await t.search()).gaps).toEqual([]);
});

it("does not call an object created that shows older edits", async () => {
  await importAll([
    t.imported(
      "added",
      cm("a", 1, {}, { managedFields: [{ manager: "helm", time: "2026-02-01T00:00:00Z" }] }),
    ),
  ]);
  expect(await t.story()).toEqual(["baseline a@1"]);
});

it("neither undoes nor is undone by a collector", async () => {
  await t.send([t.page(10, [cm("a", 9, { n: "9" })])]);
  await importAll([
    t.imported("added", cm("old", 3)),
    t.imported("modified", cm("a", 12, { n: "12" })),
    t.imported("added", cm("new", 13)),
  ]);
  await t.send([t.event(10, cm("a", 11, { n: "11" })), t.page(11, [cm("a", 11, { n: "11" })])]);
  expect(await t.story()).toEqual(["baseline a@9", "update a@12", "create new@13"]);
});

it("leaves its changes sealed, and no superseded file", async () => {
  await importAll([t.imported("added", cm("a", 1))]);
  expect([...t.store.blobs.keys()].map((key) => key.split("/")[0]).sort()).toEqual([
    "catalogs",
    "catalogs",
    "changes",
    "checkpoints",
    "clusters",
    "heads",
  ]);
  expect((await verifyArchive(t.store)).problems).toEqual([]);
});
