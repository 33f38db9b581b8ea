import { expect, it } from "vitest";
import { enclosingPaths } from "./enclosing-paths.ts";

const many = (prefix: string) => Array.from({ length: 100 }, (_, i) => `${prefix}.key${i}`);

it("keeps paths that fit", () => {
  expect(enclosingPaths(many("data"), 1000)).toEqual(many("data"));
});

it("shortens the longest paths first", () => {
  const paths = [...many(`spec.part.${"k".repeat(300)}`), "spec.replicas"];
  expect(enclosingPaths(paths, 1000)).toEqual(["spec.part", "spec.replicas"]);
});

it("keeps the start of a deletion, and tells status from the rest", () => {
  const paths = [...many("status"), ...many("metadata.labels"), "metadata.deletionTimestamp"];
  expect(enclosingPaths(paths, 0)).toEqual(["status", "metadata.labels", "metadata.deletionTimestamp"]);
});
