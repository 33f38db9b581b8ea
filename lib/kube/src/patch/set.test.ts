import { expect, it } from "vitest";
import { operationsFor, parseAssignment } from "./set.ts";

const object = {
  apiVersion: "v1",
  kind: "Thing",
  metadata: { name: "a", resourceVersion: "7", labels: {} },
  spec: {
    tag: "1.9",
    targetPort: "http",
    rules: [
      { name: "a", port: 80 },
      { name: "b", port: 80 },
    ],
  },
};
const operations = (...texts: string[]) => operationsFor(object, texts.map(parseAssignment));

it("tests that an entry is where it was seen, after the earlier assignments", () => {
  expect(operations("spec.rules[name=a]=null", "spec.rules[name=b].port=81")).toEqual([
    { op: "test", path: "/spec/rules/0/name", value: "a" },
    { op: "remove", path: "/spec/rules/0" },
    { op: "test", path: "/spec/rules/0/name", value: "b" },
    { op: "add", path: "/spec/rules/0/port", value: 81 },
  ]);
});

it("adds a missing mapping only to the version that lacked it", () => {
  expect(operations('metadata.annotations["a.io/b"]=x=y')).toEqual([
    { op: "replace", path: "/metadata/resourceVersion", value: "7" },
    { op: "add", path: "/metadata/annotations", value: { "a.io/b": "x=y" } },
  ]);
});

it.each([
  ["spec.tag=1.10", "1.10"],
  ["metadata.labels.on=true", "true"],
  ["spec.targetPort=8080", 8080],
  ['spec.new="2"', "2"],
  ["spec.new=[1]", [1]],
  ["spec.new=9007199254740993", 9007199254740993n],
])("gives %s the type that its field takes", (text, value) => {
  expect(operations(text).at(-1)!.value).toEqual(value);
});

it.each([
  ["spec.rules[name=c].port=1", "has no entry [name=c]"],
  ["spec.rules[port=80].name=c", "more than one entry"],
  ["spec.rules[2]=1", "has no entry [2]"],
  ["spec.rules.port=1", "spec.rules is a list"],
  ["spec.tag.major=1", "spec.tag is a single value"],
  ["spec.routes[0].port=1", "there is no list at spec.routes"],
  ["spec.tag", "has no value"],
  ["spec..tag=1", "at character 6"],
])("refuses %s", (text, message) => {
  expect(() => operations(text)).toThrow(message);
});
