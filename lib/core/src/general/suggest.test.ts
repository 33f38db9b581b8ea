import { expect, it } from "vitest";
import { nearest } from "./suggest.ts";

it("suggests a near name, and never the empty one", () => {
  expect(nearest("sohp", ["", "shop"])).toBe("shop");
  expect(nearest("5", ["", "shop"])).toBeUndefined();
});

it.each([
  ["DEPLOYMNET", "deployment"],
  ["eployment", "deployment"],
  ["pdo", "pod"],
  ["config", "configmap"],
  ["dog", undefined],
])("takes %s for %s", (typed, meant) => {
  expect(nearest(typed, ["pod", "deployments", "deployment", "configmap"])).toBe(meant);
});
