import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Change } from "../changes/change.ts";
import { type FilterInput, matches, parseFilter } from "./filter.ts";
import { globMatcher } from "../general/glob.ts";
import { failureOf } from "../testing/objects.ts";

const now = Date.parse("2026-12-25T12:00:00Z");
const change: Change = {
  id: "prod/eu:1",
  time: "2026-12-25T11:00:00.000Z",
  cluster: "prod/eu",
  type: "update",
  inferred: false,
  apiVersion: "apps/v1",
  kind: "Deployment",
  namespace: "shop",
  name: "web",
  uid: "u",
  resourceVersion: "1",
  actor: { grade: "exact", kind: "human", user: "alice", as: "admin", manager: "helm" },
  fields: [{ path: "spec.containers[name=app].image", before: "web:1", after: { tag: 'Say "Hi"' } }],
};
const passes = (input: FilterInput, overrides: Partial<Change> = {}) =>
  matches(parseFilter(input, { now }), { ...change, ...overrides }, { app: "web", size: "3" });

describe("a filter", () => {
  it.each<FilterInput>([
    {},
    { cluster: "prod*", namespace: ["other", "shop"], name: "!db" },
    { kind: "svc,deploy" },
    { kind: "all" },
    { kind: "*.apps" },
    { kind: "!pods" },
    { actor: "admin", grade: "exact", humans: "true" },
    { labels: "app=web,tier!=db,app in (a, web),tier notin (db),!canary,size>2,app" },
    { path: "spec.containers.image", status: "none" },
    { text: 'say "hi' },
    { text: "ALICE" },
    { since: "1h", until: "1h" },
    { name: "", kind: [], since: "" },
  ])("passes the change with %j", (input) => expect(passes(input)).toBe(true));

  it.each<FilterInput>([
    { cluster: ["prod*", "!*eu"] },
    { namespace: "sho" },
    { kind: "pods" },
    { kind: ["all", "!deploy"] },
    { actor: "!alice" },
    { actor: "helm" },
    { grade: "manager" },
    { type: "delete" },
    { labels: ["app=web", "constructor"] },
    { labels: "size<3" },
    { path: "spec.replicas" },
    { path: "!spec" },
    { status: "only" },
    { text: "bob" },
    { since: "59m" },
    { until: "61m" },
  ])("stops the change with %j", (input) => expect(passes(input)).toBe(false));

  it("shows a baseline only when asked, or in one object's timeline", () => {
    const shows = (input: FilterInput) => passes(input, { type: "baseline" });
    expect([{ type: "baseline" }, { kind: "deploy", name: "web" }].map(shows)).toEqual([true, true]);
    const hiding = [{}, { type: "!delete" }, { kind: "deploy", name: "w*" }, { kind: "all", name: "web" }];
    expect(hiding.filter(shows)).toEqual([]);
  });

  it("leaves out only known machines, unless a person asked", () => {
    const actor = { grade: "exact", kind: "machine", user: "system:node" } as const;
    expect(passes({ humans: true }, { actor })).toBe(false);
    expect(passes({ humans: false }, { actor })).toBe(true);
    expect(passes({ humans: true }, { actor: { grade: "unknown", kind: "unknown" } })).toBe(true);
    expect(passes({ humans: true, actor: "alice" }, { actor, requestedBy: change.actor })).toBe(true);
  });

  it("takes the manager for the actor where no user is known", () => {
    expect(passes({ actor: "helm" }, { actor: { grade: "manager", kind: "unknown", manager: "helm" } })).toBe(
      true,
    );
  });

  it.each([
    { kind: "deploymnet" },
    { type: "updated" },
    { grade: "sure" },
    { labels: "a=(b" },
    { path: "spec[" },
    { until: "soon" },
    { since: "1h", until: "2h" },
    { humans: "yes" },
    { status: "some" },
  ])("names the parameter at fault in %j", (input) => {
    const error = failureOf(() => parseFilter(input as FilterInput, { now }));
    expect(error.message).toMatch(new RegExp(`^${Object.keys(input)[0]}: `));
    expect(error).toMatchObject({ kind: "invalid", hint: expect.any(String) });
  });
});

describe("a glob", () => {
  it("agrees with the regular expression that it stands for", () => {
    const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });
    const property = fc.property(textOf("a", "b", "*"), textOf("a", "b", "/"), (glob, text) => {
      expect(globMatcher(glob)(text)).toBe(new RegExp(`^${glob.replaceAll("*", ".*")}$`).test(text));
    });
    fc.assert(property);
  });

  it("finishes where backtracking would not", () => {
    expect(globMatcher(`${"*a".repeat(100)}*b`)("a".repeat(100_000))).toBe(false);
  });
});
