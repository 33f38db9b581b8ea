import { expect, it } from "vitest";
import { parsePatch } from "./read-patch.ts";

const parse = (text: string, file?: string) => parsePatch(Buffer.from(text), file);

it.each(['\ufeff{"a":1}\r\n', "a: 1", "# why\r\n---\r\na: 1\r\n"])("reads %j", (text) => {
  expect(parse(text)).toEqual({ a: 1 });
});

it.each([
  ['{"spec":{"replicas"}}', "column 20"],
  ["{spec:{replicas:3}}", "column 2"],
  ['[{"op":"add",}]', "column 14"],
  ["a: 1\n---\nb: 2", "line 2"],
])("refuses %j at %s", (text, place) => {
  expect(() => parse(text)).toThrow(place);
});

it("does not quote a file, which may hold a Secret", () => {
  expect(() => parse('{"password":hunter2}', "p.json")).toThrow(
    /^p.json is not valid JSON at line 1, column 13$/,
  );
});
