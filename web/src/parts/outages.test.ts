import { expect, it } from "vitest";
import { outagesOf } from "./outages.ts";

const gap = (type, from, to) => ({
  cluster: "prod",
  type,
  reason: "not watched",
  from: new Date(from).toISOString(),
  to: to && new Date(to).toISOString(),
});

it("joins the gaps of one outage, and does not let an open one swallow those that closed", () => {
  expect(
    outagesOf([gap("pods", 8, 9), gap("pods", 2, 5), gap("nodes", 1, 4), gap("secrets", 0, null)]),
  ).toMatchObject([
    { from: 0, to: Infinity, scopes: ["secrets"] },
    { from: 1, to: 5, scopes: ["nodes", "pods"] },
    { from: 8, to: 9, scopes: ["pods"] },
  ]);
});
