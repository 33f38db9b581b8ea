import { expect, it } from "vitest";
import { excerpter } from "./excerpt.ts";

const shown = (...values) => values.filter((value) => value !== undefined).map(excerpter(values));

it("shows only the lines in which files differ", () => {
  expect(shown("a\nb=1\nc\n", "a\nb=2\nc\n")).toEqual(["… b=1 …", "… b=2 …"]);
  expect(shown("a\nc", "a\nb\nc")).toEqual(["… c", "… b\nc"]);
});

it("shows a file whole when the others have the same or none", () => {
  expect(shown("a\nb", "a\nb", undefined)).toEqual(["a\nb", "a\nb"]);
});

it("tells a string from a number", () => {
  expect(shown("1", 1)).toEqual(['"1"', "1"]);
});
