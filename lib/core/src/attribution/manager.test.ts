import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { diffObjects } from "../diff/diff.ts";
import { createIgnoreRules } from "../diff/ignore.ts";
import type { JsonObject } from "../general/json.ts";
import { managerOf, ownersOf } from "./manager.ts";
import type { KubeObject } from "../objects/object.ts";
import { objectOf } from "../testing/objects.ts";

const ignore = createIgnoreRules([], { cluster: "prod" });

function managerBetween(before: KubeObject | undefined, after: KubeObject, inferred = false) {
  const fields = before ? diffObjects(before, after, ignore) : [];
  return managerOf({ type: before ? "update" : "create", before, after, fields, inferred });
}

const entry = (manager: string, fieldsV1: JsonObject, time = "1") => ({
  manager,
  operation: "Update",
  time,
  fieldsV1,
});
const managed = (body: JsonObject, ...managedFields: JsonObject[]) => objectOf(body, { managedFields });

// Recorded on Kubernetes 1.34. A write that leaves no trace has no `manager`.
const writes = readFileSync(new URL("../testing/fixtures/writes.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));

it.each(writes)("gives $manager for $what", ({ before, after, manager }) => {
  expect(managerBetween(before, after)).toBe(manager);
});

it("does not blame a manager whose time moved with an ignored write", () => {
  const before = managed({ a: 1, b: 1 }, entry("kubelet", { "f:a": {}, "f:b": {} }));
  expect(managerBetween(before, managed({ b: 1 }, entry("kubelet", { "f:b": {} }, "2")))).toBeUndefined();
});

it("names who adds a member to a set, and nobody for removing one", () => {
  const first = entry("first", { "f:finalizers": { ".": {}, 'v:"a"': {} } });
  const one = managed({ finalizers: ["a"] }, first);
  const two = managed(
    { finalizers: ["a", "b"] },
    first,
    entry("second", { "f:finalizers": { 'v:"b"': {} } }),
  );
  expect(managerBetween(one, two)).toBe("second");
  expect(managerBetween(two, one)).toBeUndefined();
});

it("does not blame the owner of an emptied list", () => {
  const owner = entry("first", { "f:list": {} });
  expect(managerBetween(managed({ list: ["a"] }, owner), managed({ list: [] }, owner))).toBeUndefined();
});

it("credits a client-side apply with what it dropped", () => {
  const key = "kubectl.kubernetes.io/last-applied-configuration";
  const managedFields = [entry("apply", { "f:metadata": { "f:annotations": { [`f:${key}`]: {} } } })];
  const applied = (body: JsonObject, manifest = body) =>
    objectOf(body, { managedFields, annotations: { [key]: JSON.stringify(manifest) } });
  expect(managerBetween(applied({ a: 1 }), applied({}))).toBe("apply");
  expect(managerBetween(applied({ a: 1 }), applied({}, { a: 1 }))).toBeUndefined();
});

it("names a manager for an inferred change only if it accounts for every field", () => {
  const owners = [entry("x", { "f:a": {} }), entry("y", { "f:b": {} })];
  const before = managed({ a: 1, b: 1, c: 1 }, ...owners);
  expect(managerBetween(before, managed({ a: 2, b: 1, c: 1 }, ...owners), true)).toBe("x");
  expect(managerBetween(before, managed({ a: 2, b: 2, c: 1 }, ...owners), true)).toBeUndefined();
  expect(managerBetween(before, managed({ a: 2, b: 1 }, ...owners), true)).toBeUndefined();
});

it.each(["delete", "baseline"] as const)("names nobody for a %s", (type) => {
  const after = managed({ a: 1 }, entry("x", { "f:a": {} }));
  expect(managerOf({ type, after, fields: [], inferred: false })).toBeUndefined();
});

it("finds the owners of an element that has several keys, and of a value inside an atomic one", () => {
  const object = managed(
    { ports: [{ name: "http", port: 80, protocol: "TCP" }], args: ["a"], unowned: 1 },
    entry("x", { "f:ports": { 'k:{"port":80,"protocol":"TCP"}': { "f:port": {} } }, "f:args": {} }),
  );
  expect(ownersOf(object, "ports[name=http].port")).toEqual([{ manager: "x", time: "1" }]);
  expect(ownersOf(object, "args[0]")).toEqual([{ manager: "x", time: "1" }]);
  expect(ownersOf(object, "unowned")).toEqual([]);
});
