import fc from "fast-check";
import { expect, it } from "vitest";
import { seeded } from "./objects.ts";

it("seeds a property that names no seed, and prints the seed when it fails", () => {
  expect(() => fc.assert(fc.property(fc.nat(), () => false))).toThrow(`seed: ${seeded.seed},`);
});
