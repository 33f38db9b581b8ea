import { expect, it } from "vitest";
import { isoTime } from "../general/clock.ts";
import { joinGaps } from "./outage.ts";

const gap = (type, from, to) => ({
  cluster: "prod",
  type,
  reason: "not watched",
  from: isoTime(from),
  to: to && isoTime(to),
});

it("joins the gaps of one outage, and does not let an open one swallow those that closed", () => {
  expect(
    joinGaps([gap("pods", 8, 9), gap("pods", 2, 5), gap("nodes", 1, 4), gap("secrets", 0, null)]),
  ).toMatchObject([
    { from: isoTime(0), to: null, scopes: [{ type: "secrets" }] },
    { from: isoTime(1), to: isoTime(5), scopes: [{ type: "nodes" }, { type: "pods" }] },
    { from: isoTime(8), to: isoTime(9), scopes: [{ type: "pods" }] },
  ]);
});
