import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseJsonPath } from "./json-path.ts";
import { parsePathPattern, touches } from "./path-pattern.ts";
import { formatPath, parsePath, valueAt } from "./path.ts";
import { awkwardText, failureOf } from "../testing/objects.ts";

describe("paths", () => {
  it.each([
    ["spec.ports[0]", ["spec", "ports", 0]],
    ['labels["a.io/b"]', ["labels", "a.io/b"]],
    ["labels['a.io/b']", ["labels", "a.io/b"]],
    ["labels.a\\.io/b", ["labels", "a.io/b"]],
    ["conditions[type=Ready].status", ["conditions", { key: "type", value: "Ready" }, "status"]],
    ['{.conditions[?(@.type == "Ready")]}', ["conditions", { key: "type", value: "Ready" }]],
    [" .spec.replicas ", ["spec", "replicas"]],
  ])("parses %s", (text, path) => expect(parsePath(text)).toEqual(path));

  it.each([
    ["", 1],
    ["spec..replicas", 6],
    ["spec.ports[0", 13],
    ["spec.ports[http]", 12],
    ['labels["a', 8],
    ["spec.replicas=3", 14],
    ["spec.ports[*]", 12],
  ])("points at the fault in %j", (text, character) => {
    const { message } = failureOf(() => parsePath(text));
    expect(message).toContain(`at character ${character}\n`);
    expect(message.split("\n")[2]).toBe(`${" ".repeat(character + 1)}^`);
  });

  it("parses back whatever it prints, and prints no control character", () => {
    const step = fc.oneof(awkwardText, fc.nat(99), fc.record({ key: awkwardText, value: awkwardText }));
    const property = fc.property(fc.array(step, { minLength: 1 }), (path) => {
      const text = formatPath(path);
      expect(text).not.toMatch(/\p{Cc}/u);
      expect(parsePath(text)).toEqual(path);
      expect(touches(parsePathPattern(text), text)).toBe(true);
    });
    fc.assert(property);
  });

  it("reads only an object's own keys", () => {
    expect(valueAt({}, "constructor")).toBeUndefined();
    expect(valueAt(JSON.parse('{"__proto__":{"a":1}}'), "__proto__.a")).toBe(1);
  });
});

it.each([
  ["spec", "spec.replicas", true],
  ["spec.template.spec", "spec.template", true],
  ["spec.replica", "spec.replicas", false],
  ["spec.containers.image", "spec.containers[name=app].image", true],
  ["spec.containers[*].image", "spec.containers[name=app].args[0]", false],
  ["spec.containers[name=a*]", "spec.containers[name=app].image", true],
  ["spec.containers[name=db]", "spec.containers[name=app].image", false],
  ["spec.containers[0].image", "spec.containers[name=app].image", true],
  ["spec.args[1]", "spec.args[0]", false],
  ["*.replicas", "status.replicas", true],
  ['metadata.labels["a.io/*"]', 'metadata.labels["a.io/b"]', true],
  ["data.tls.key", 'data["tls.key"]', true],
  ["data.tls", 'data["tls.key"]', false],
])("%s touches %s: %s", (pattern, path, expected) => {
  expect(touches(parsePathPattern(pattern), path)).toBe(expected);
});

describe("JSONPath", () => {
  const object = {
    labels: { "a.io/b": "x", "@type": "t" },
    items: [{ type: "Ready", n: 1, meta: { "a.b": "y" } }, { type: "Bad", n: 2 }, { n: 3 }],
  };

  it.each([
    ["{.labels.a\\.io/b}", ["x"]],
    ["$.labels['a.io/b']", ["x"]],
    ["{.labels.@type}", ["t"]],
    ['{.items[?(@.type=="Ready")].n}', [1]],
    ["$.items[?(@.type=='Bad')].n", [2]],
    ['$.items[?(@.meta.a\\.b=="y")].n', [1]],
    ["$.items[?(@.n >= 2)].n", [2, 3]],
    ["{.items[-1].n}", [3]],
    ["{.items[0:2].n}", [1, 2]],
    ["{.items[*].type}", ["Ready", "Bad"]],
    ["$.items[1]['type','n']", ["Bad", 2]],
    ["$..n", [1, 2, 3]],
    ["items[0].n", [1]],
    ["{.}", [object]],
    ["$.missing.too", []],
  ])("runs %s", (text, values) => {
    const found = parseJsonPath(text)(object);
    expect(found.map(({ value }) => value)).toEqual(values);
    expect(found.map(({ path }) => valueAt(object, path))).toEqual(values);
  });

  it.each(["{.a", "$.a[", "$.a[?(@.b==)]", '$.a[?(@.b="c")]', "$.a.", "$.a[b c]", "{}"])(
    "refuses %s",
    (text) => {
      expect(failureOf(() => parseJsonPath(text)).message).toMatch(/at character \d+/);
    },
  );

  it("gives a filter no globals", () => {
    expect(parseJsonPath("$.items[?(process.pid > 0)]")(object)).toEqual([]);
  });
});
