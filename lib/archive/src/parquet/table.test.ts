import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { ArchiveReader } from "../reader.ts";
import { describeFile } from "../stored-file.ts";
import { createMemoryStore } from "../testing/memory-store.ts";
import { writeTable } from "./write-table.ts";

const SCHEMA = {
  id: "integer",
  seenAt: "time?",
  isOdd: "flag",
  color: "text?",
  label: "text",
  note: "body",
} as const;

const rowAt = (id: number) => ({
  id,
  seenAt: id % 3 ? 1_772_445_600_000 + id : 0,
  isOdd: id % 2,
  color: ["", "red", "grün 😀"][id % 3]!,
  label: `row ${id}`,
  // Hashes do not compress, so the file spans many blocks. One body is larger than a page.
  note:
    id === 7 ? "é😀".repeat(200_000) : id % 5 ? createHash("sha512").update(String(id)).digest("hex") : "",
});

async function stored(count: number) {
  const store = createMemoryStore();
  const bytes = await writeTable(
    SCHEMA,
    Array.from({ length: count }, (_, id) => rowAt(id)),
  );
  await store.create("t", bytes);
  return { store, file: describeFile("t", bytes) };
}

it.each([0, 1, 10_000, 21_234])("reads back %i rows", async (count) => {
  const { store, file } = await stored(count);
  const rows = [];
  for (const group of (await new ArchiveReader(store).table(SCHEMA, file)).groups) {
    const indexAt = group.indexReader();
    for (let row = 0; row < group.length; row++)
      rows.push({ ...indexAt(row), note: (await group.readBody("note", row)).toString() });
  }
  expect(rows).toEqual(Array.from({ length: count }, (_, id) => rowAt(id)));
});

it("reads the index and one body without fetching the other bodies", async () => {
  const { store, file } = await stored(30_000);
  let fetched = 0;
  const counting = {
    ...store,
    getRange: (key, range) => ((fetched += range.end - range.start), store.getRange(key, range)),
  } as typeof store;
  const { groups } = await new ArchiveReader(counting).table(SCHEMA, file);
  expect((await groups[1]!.readBody("note", 5001)).toString()).toBe(rowAt(15_001).note);
  expect(fetched).toBeLessThan(file.bytes / 2);
});

it("reads a column that the file lacks as empty, and passes over one that it does not know", async () => {
  const { store, file } = await stored(2);
  const { groups } = await new ArchiveReader(store).table({ id: "integer", added: "text?" } as const, file);
  expect(groups[0]!.indexReader()(1)).toEqual({ id: 1, added: "" });
});

it("calls a file damaged that is not Parquet", async () => {
  const { store, file } = await stored(2);
  store.blobs.get("t")!.bytes.fill(0xee);
  await expect(new ArchiveReader(store).table(SCHEMA, file)).rejects.toMatchObject({ kind: "damaged" });
});
