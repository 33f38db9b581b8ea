import { expect, it } from "vitest";
import type { Actor } from "./change.ts";
import { noiseOf } from "./folding.ts";

const machine: Actor = { grade: "exact", kind: "machine", user: "system:kube-controller-manager" };
const person: Actor = { grade: "exact", kind: "human", user: "alice" };
const cause = { id: "prod:1", via: "owner" };
const statusEdit = { actor: machine, fields: [{ path: "status.ready" }] };
const followOn = { actor: machine, fields: [{ path: "spec.replicas" }], cause };

it("takes a machine's status edits and follow-on changes for noise, and nothing else", () => {
  const mixed = { actor: machine, fields: [...statusEdit.fields, ...followOn.fields] };
  const creation = { actor: machine, fields: [] };
  expect([statusEdit, followOn, mixed, creation].map((change) => noiseOf(change))).toEqual([
    "status change",
    "follow-on change",
    undefined,
    undefined,
  ]);
});

it.each([
  ["an edit of status", { ...statusEdit, actor: person }],
  ["an edit that follows another", { ...followOn, actor: person }],
  ["a deletion that a controller finished", { actor: machine, requestedBy: person, fields: [], cause }],
])("never folds what a person did: %s", (_, change) => {
  expect(noiseOf(change)).toBeUndefined();
});

it.each([
  [{ namespace: "shop" }, "status change", "follow-on change"],
  [{ kind: "pods" }, "status change", undefined],
  [{ status: "only" }, undefined, "follow-on change"],
  [{ text: "timeout" }, undefined, undefined],
])("shows what the search %j asks for", (search, ...expected) => {
  expect([noiseOf(statusEdit, search), noiseOf(followOn, search)]).toEqual(expected);
});
