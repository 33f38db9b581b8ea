import fc from "fast-check";
import { expect, it } from "vitest";
import { contrast } from "./contrast.ts";

it("gives a second excerpt to texts that differ only further on", () => {
  const texts = ["a1", "b1", "b2"].map(([first, last]) => `${first}${"-".repeat(40)}${last}.`);
  expect(contrast(texts, 8)).toEqual(["a------…", "b------… …---1.", "b------… …---2."]);
});

it("gives the same line to two of several texts only if they are the same", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "b", "-".repeat(25), " ", "\t", "\\t"), maxLength: 6 });
  const property = fc.property(
    fc.array(text, { maxLength: 5 }),
    fc.integer({ min: 5, max: 40 }),
    (texts, width) => {
      const lines = contrast(texts, width);
      expect(lines.map((line) => lines.indexOf(line))).toEqual(texts.map((one) => texts.indexOf(one)));
    },
  );
  fc.assert(property);
});
