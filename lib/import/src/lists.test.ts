import { expect, it } from "vitest";
import { objectsIn } from "./lists.ts";

const item = { metadata: { name: "a" } };

it("gives a typed list's items their kind", () => {
  expect(objectsIn({ apiVersion: "v1", kind: "PodList", items: [item] })).toEqual([
    { apiVersion: "v1", kind: "Pod", ...item },
  ]);
});

it("opens a List that has a name, or that Go left empty", () => {
  expect(objectsIn({ kind: "List", metadata: { name: "all" }, items: [item] })).toEqual([item]);
  expect(objectsIn({ kind: "List", items: null })).toEqual([]);
});

it("leaves a custom resource whole, even if its kind ends in List", () => {
  const allowList = { kind: "AllowList", metadata: { name: "office" }, items: ["10.0.0.0/8"] };
  expect(objectsIn(allowList)).toEqual([allowList]);
});
