import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { managerOf } from "../attribution/manager.ts";
import { claimsCover, claimsOfPatch } from "../evidence/claims.ts";
import { equalJson } from "../general/equal.ts";
import { type Json, type JsonObject, stringifyJson } from "../general/json.ts";
import { diffHunks } from "../render/hunks.ts";
import { yamlLines } from "../render/yaml.ts";
import { editedPair, objectOf, scaledRuns } from "../testing/objects.ts";
import { applyFields, invertFields } from "./apply-fields.ts";
import { diffObjects } from "./diff.ts";
import { BOOKKEEPING, createIgnoreRules } from "./ignore.ts";
import { isWithinBound } from "./list-fields.ts";

const LONG = "k".repeat(200_000);
const keys = (count: number, value: (i: number) => Json): JsonObject =>
  Object.fromEntries(Array.from({ length: count }, (_, i) => [`f${i}`, value(i)]));
const nested = (depth: number, value: Json): Json => (depth ? { level: nested(depth - 1, value) } : value);
const diff = (specOf: (n: number) => Json, ignore = BOOKKEEPING) =>
  diffObjects(objectOf({ spec: specOf(0) }), objectOf({ spec: specOf(1) }), ignore);

describe("a diff past its bound", () => {
  it.each<[string, (n: number) => Json, string]>([
    ["a long key", (n) => ({ [LONG]: keys(20_000, () => n) }), `spec.part.${LONG}`],
    ["a key that is itself too long", (n) => ({ [LONG.repeat(3)]: n }), "spec.part"],
    ["a long name", (n) => [{ name: LONG, ...keys(99, () => n) }], `spec.part[name=${LONG}]`],
    [
      "deep nesting",
      (n) =>
        nested(
          100,
          keys(2000, () => n),
        ),
      `spec.part${".level".repeat(100)}`,
    ],
    ["one edit below a long key", (n) => ({ [LONG]: { n } }), `spec.part.${LONG}`],
    ["many keys", (n) => keys(10_000, () => n), "spec.part"],
    ["many elements", (n) => Array.from({ length: 10_000 }, () => ({ n })), "spec.part"],
    [
      "many searches of a list",
      (n) => Array.from({ length: 10_000 }, (_, id) => ({ id, n: id % 5 || n })),
      "spec.part",
    ],
  ])("names what encloses %s, and a small edit beside it", (_, partOf, path) => {
    const fields = diff((n) => ({ part: partOf(n), scale: { replicas: n } }));
    expect(fields.map((field) => [field.path, field.collapsed])).toEqual([
      [path, true],
      ["spec.scale.replicas", undefined],
    ]);
  });

  it("names each of 8,000 short paths", () => {
    expect(diff((n) => keys(8000, () => n))).toHaveLength(8000);
  });

  it("keeps the start of a deletion in sight, however many top-level keys change", () => {
    const [before, after] = [objectOf({}), objectOf(keys(20_000, String), { deletionTimestamp: "now" })];
    expect(diffObjects(before, after, BOOKKEEPING).map(({ path }) => path)).toContain(
      "metadata.deletionTimestamp",
    );
  });

  it("holds no edit to an ignored key", () => {
    const ignore = createIgnoreRules([{ paths: ["spec.f7"] }], { cluster: "" });
    expect(diff((n) => keys(10_000, () => n), ignore)[0]!.after).toMatchObject({ f6: 1, f7: 0 });
  });

  it("stays within the bound, leads to the new object, and back", () => {
    const property = fc.property(fc.array(editedPair, { maxLength: 4 }), fc.nat(600_000), (pairs, length) => {
      const [before, after] = [0, 1].map((side) =>
        objectOf({
          spec: keys(pairs.length, (i) => ({ ["k".repeat(1 + (length >> i))]: pairs[i]![side]! })),
        }),
      );
      const fields = diffObjects(before!, after!, BOOKKEEPING);
      expect(isWithinBound(fields)).toBe(true);
      expect(equalJson(applyFields(before!, fields), after)).toBe(true);
      expect(equalJson(applyFields(after!, invertFields(fields)), before)).toBe(true);
    });
    fc.assert(property, { numRuns: scaledRuns(40) });
  });
});

describe("who made a collapsed field", () => {
  const owning = (manager: string, ...names: string[]) => ({
    manager,
    operation: "Update",
    fieldsV1: { "f:data": Object.fromEntries(names.map((name) => [`f:${name}`, {}])) },
  });
  const before = objectOf({ data: { kept: "a", ...keys(10_000, String) } });
  function writeOf(data: JsonObject, ...managedFields: JsonObject[]) {
    const after = objectOf({ data }, { managedFields });
    const fields = diffObjects(before, after, BOOKKEEPING);
    expect(fields).toMatchObject([{ path: "data", collapsed: true }]);
    return { type: "update" as const, before, after, fields, inferred: false };
  }

  it("is not whoever owns what has stayed", () => {
    expect(managerOf(writeOf({ kept: "a" }, owning("alice", "kept")))).toBeUndefined();
    const write = writeOf({ kept: "a", added: "b" }, owning("alice", "kept"), owning("bob", "added"));
    expect(managerOf(write)).toBe("bob");
    expect(managerOf({ ...write, inferred: true })).toBeUndefined();
  });

  it("is not whoever patched what has stayed", () => {
    const { fields, after } = writeOf({ kept: "a" });
    const covers = (patch: Json) => claimsCover(claimsOfPatch(patch, after), fields, after);
    expect(covers({ data: { kept: "a" } })).toBe(false);
    expect(covers([{ op: "replace", path: "/data", value: { kept: "a" } }])).toBe(true);
  });
});

it.each<[string, (value: Json) => Json]>([
  ["a long key", (value) => ({ [LONG]: value })],
  ["deep nesting", (value) => nested(240, value)],
  ["a deep, long list", (value) => nested(45, [value, Array(200_000).fill(0)])],
])("renders what lies below %s in proportion to the object", (_, wrap) => {
  const [before, after] = [0, 1].map((n) => ({ spec: wrap(keys(20_000, (i) => (i % 10 ? 0 : n))) }));
  const size = stringifyJson(after!).length;
  const hunks = diffHunks(before, after);
  expect(hunks.length).toBeGreaterThan(0);
  expect(JSON.stringify(hunks).length).toBeLessThan(5 * size);
  const lengths = yamlLines(after!).map(({ text, path }) => text.length + path.length);
  expect(lengths.reduce((sum, length) => sum + length)).toBeLessThan(5 * size);
});
