import { expect, it } from "vitest";
import type { BlobStore } from "../store/blob-store.ts";
import { proveConditionalWrites } from "../store/conditional-writes.ts";
import { encodeSegment } from "../store/key-segment.ts";

const bytes = (text: string) => Buffer.from(text);
const text = (value: Uint8Array | undefined) => value && Buffer.from(value).toString();

export async function listAll(store: BlobStore, prefix: string) {
  const found = [];
  for await (const entry of store.list(prefix)) found.push(entry);
  return found.sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** What every store promises. `open` gives an empty one. */
export function storeContract(open: () => BlobStore | Promise<BlobStore>) {
  it("has nothing at first", async () => {
    const store = await open();
    expect(await store.get("a/b")).toBeUndefined();
    expect(await store.getRange("a/b", { start: 0, end: 1 })).toBeUndefined();
    expect(await listAll(store, "a/")).toEqual([]);
    await store.delete("a/b");
  });

  it("creates a key once, until it is deleted", async () => {
    const store = await open();
    const version = await store.create("a/b", bytes("one"));
    expect(await store.create("a/b", bytes("one"))).toBeUndefined();
    expect(await store.create("a/b", bytes("two"))).toBeUndefined();
    const blob = await store.get("a/b");
    expect([text(blob?.bytes), blob?.version]).toEqual(["one", version]);
    await store.delete("a/b");
    expect(await store.get("a/b")).toBeUndefined();
    expect(await store.create("a/b", bytes(""))).toBeDefined();
    expect(text((await store.get("a/b"))?.bytes)).toBe("");
  });

  it("replaces only the current version, however quickly writes of one size follow each other", async () => {
    const store = await open();
    const versions = [(await store.create("head", bytes("10")))!];
    for (let n = 11; n < 30; n++)
      versions.push((await store.replace("head", bytes(`${n}`), versions.at(-1)!))!);
    for (const old of versions.slice(0, -1))
      expect(await store.replace("head", bytes("xx"), old)).toBeUndefined();
    expect(text((await store.get("head"))?.bytes)).toBe("29");
  });

  it("lets one of many racing writers win", async () => {
    const store = await open();
    const race = async (write: (content: string) => Promise<string | undefined>, round: string) => {
      const results = await Promise.all(Array.from({ length: 12 }, (_, n) => write(round + n)));
      expect(results.filter(Boolean)).toHaveLength(1);
      expect(text((await store.get("head"))?.bytes)).toBe(round + results.findIndex(Boolean));
      return results.find(Boolean)!;
    };
    const version = await race((content) => store.create("head", bytes(content)), "a");
    await race((content) => store.replace("head", bytes(content), version), "b");
  });

  it.each([
    [2, 5, "234"],
    [8, 99, "89"],
    [10, 12, ""],
    [3, 3, ""],
  ])("reads the range [%i, %i)", async (start, end, expected) => {
    const store = await open();
    await store.create("digits", bytes("0123456789"));
    expect(text(await store.getRange("digits", { start, end }))).toBe(expected);
  });

  it("lists what is below a prefix, with the versions that a read gives", async () => {
    const store = await open();
    const expected = [];
    for (const key of ["a/1", "a/b/2"]) expected.push({ key, version: await store.create(key, bytes(key)) });
    await store.create("ab/3", bytes(""));
    expect(await listAll(store, "a/")).toEqual(expected);
    expect(await listAll(store, "")).toHaveLength(3);
  });

  it("holds keys made of any cluster name", async () => {
    const store = await open();
    const names = ["..", "Prod", "prod", "arn:aws:eks:eu-west-1:1:cluster/a b+c", "%2F", "界".repeat(66)];
    const keys = names.map((name) => `changes/cluster=${encodeSegment(name)}/1.parquet`).sort();
    for (const key of keys) await store.create(key, bytes(key));
    expect((await listAll(store, "changes/")).map(({ key }) => key)).toEqual(keys);
    for (const key of keys) expect(text((await store.get(key))?.bytes)).toBe(key);
  });

  it.each(["../x", "a/../../x", "/x", "a//b", "a\\b", ".spoor/0.lock", "a\0", ""])(
    "refuses the key %j",
    async (key) => {
      const store = await open();
      const invalid = { kind: "invalid" };
      await expect(store.get(key)).rejects.toMatchObject(invalid);
      await expect(store.create(key, bytes(""))).rejects.toMatchObject(invalid);
      await expect(store.delete(key)).rejects.toMatchObject(invalid);
      await expect(listAll(store, `${key}/`)).rejects.toMatchObject(invalid);
    },
  );

  it("passes the start-up proof, which leaves nothing behind", async () => {
    const store = await open();
    await proveConditionalWrites(store);
    expect(await listAll(store, "")).toEqual([]);
  });
}
