import { DAY } from "@spoor/core/general/clock";
import { configMap as cm, createTestArchive, type TestArchive } from "@spoor/processor/testing/test-archive";
import { describe, expect, it } from "vitest";
import { verifyArchive } from "./verify.ts";

async function recorded(value = "honest") {
  const t = createTestArchive();
  await t.send([t.page(10, [cm("a", 1)]), t.event(10, cm("a", 11, { value }))]);
  await t.upkeep({ seal: "now" });
  await t.send([t.event(11, cm("b", 12))]);
  return t;
}

const problemsOf = async (t: TestArchive, ...earlier: any[]) =>
  (await verifyArchive(t.store, earlier)).problems;

describe.each(["changes/", "checkpoints/", "catalogs/", "fresh/"])("a file in %s", (folder) => {
  it.each([
    ["is truncated", (bytes: Uint8Array) => bytes.slice(0, -1)],
    ["has been altered", (bytes: Uint8Array) => bytes.map((byte, i) => (i === 20 ? byte ^ 1 : byte))],
    ["is missing", () => undefined],
  ])("is named when it %s", async (problem, damage) => {
    const t = await recorded();
    const [key, blob] = [...t.store.blobs].findLast(([name]) => name.startsWith(folder))!;
    const bytes = damage(blob.bytes);
    if (bytes) blob.bytes = bytes;
    else t.store.blobs.delete(key);
    expect(await problemsOf(t)).toEqual([expect.stringContaining(`${key} ${problem}`)]);
  });
});

it("names a lost head, a dropped change and a planted file", async () => {
  const [headless, dropped, planted] = [await recorded(), await recorded(), await recorded()];
  headless.store.blobs.delete("heads/prod.json");
  dropped.store.blobs.get("heads/prod.json")!.bytes = Buffer.from(
    JSON.stringify({ ...(await dropped.head()), fresh: [] }),
  );
  await planted.store.create("changes/cluster=prod/day=2026-03-02/extra.parquet", Buffer.from("x"));
  expect(await problemsOf(headless)).toEqual(["heads/prod.json is missing from the archive"]);
  expect(await problemsOf(dropped)).toEqual(["prod: change 3 is missing"]);
  expect(await problemsOf(planted)).toEqual([
    expect.stringContaining("extra.parquet is not part of the history"),
  ]);
});

describe("an earlier digest", () => {
  it("holds through later changes and retention", async () => {
    const t = await recorded();
    const { digests } = await verifyArchive(t.store);
    t.advance(9 * DAY);
    await t.upkeep({ seal: "now", retentionMs: DAY });
    expect(await verifyArchive(t.store, digests)).toMatchObject({
      problems: [],
      notes: ["prod: retention has removed changes 1 to 3"],
    });
  });

  it("catches history that was rewritten with its checksums", async () => {
    const { digests } = await verifyArchive((await recorded()).store);
    const forged = await recorded("forged");
    expect(await problemsOf(forged)).toEqual([]);
    expect(await problemsOf(forged, ...digests)).toEqual([expect.stringContaining("was rewritten")]);
  });

  it("catches a rollback, and a cluster that is gone", async () => {
    const later = await recorded();
    await later.send([later.event(12, cm("c", 13))]);
    await later.send([later.page(1, [])], "other");
    const { digests } = await verifyArchive(later.store);
    expect(await problemsOf(await recorded(), ...digests)).toEqual([
      "prod: the history was rolled back from change 4 to 3",
      "other: the cluster's history is gone",
    ]);
  });
});
