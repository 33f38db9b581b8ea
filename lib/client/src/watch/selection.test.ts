import { resourceOf } from "@spoor/core/objects/kinds";
import { failureOf } from "@spoor/core/testing/objects";
import { expect, it } from "vitest";
import { checkSelection, keyMatcher, scopesOf } from "./selection.ts";

const scopes = (kind: string, selection: object) =>
  scopesOf(resourceOf({ apiVersion: "v1", kind }), { kind, ...selection }).map(
    ({ namespace = "*", fieldSelector = "*" }) => `${namespace} ${fieldSelector}`,
  );

it.each([
  [{ namespace: ["a", "b", "a"], name: "web" }, ["a metadata.name=web", "b metadata.name=web"]],
  [{ namespace: ["a", "b*"], name: "!web" }, ["* *"]],
  [{ namespace: "a", name: ["1", "2", "3", "4", "5", "6"] }, ["a *"]],
])("covers %j with the narrowest watches", (selection, expected) => {
  expect(scopes("Pod", selection)).toEqual(expected);
});

it("lets no namespace narrow or exclude a cluster-scoped object", () => {
  expect(scopes("Node", { namespace: ["a", "b"] })).toEqual(["* *"]);
  expect(["/node", "a/web", "b/web"].filter(keyMatcher({ namespace: "a" }))).toEqual(["/node", "a/web"]);
});

it.each([{ name: "web", labels: "app=web" }, { labels: "app in (" }, { namespace: "a/b" }])(
  "refuses %j",
  (selection) => {
    expect(failureOf(() => checkSelection(selection)).kind).toBe("invalid");
  },
);
