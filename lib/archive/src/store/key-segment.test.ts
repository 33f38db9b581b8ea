import fc from "fast-check";
import { expect, it } from "vitest";
import { encodeSegment } from "./key-segment.ts";
import { isKey } from "./keys.ts";

it.each([
  ["prod-eu.1", "prod-eu.1"],
  ["..", "%2E%2E"],
  ["Prod", "%50rod"],
  ["arn:aws/é~", "arn%3Aaws%2F%C3%A9%7E"],
])("encodes %s", (name, segment) => expect(encodeSegment(name)).toBe(segment));

it("gives every name a short, decodable segment of its own, even where case is ignored", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 60, size: "max" }), (stem) => {
      const [lower, upper] = [encodeSegment(`${stem}a`), encodeSegment(`${stem}A`)];
      expect(lower.toLowerCase()).not.toBe(upper.toLowerCase());
      expect(isKey(`cluster=${lower}.json`) && isKey(lower) && !lower.includes("/")).toBe(true);
      expect(`${stem}a`.startsWith(decodeURIComponent(lower.split("~")[0]!))).toBe(true);
    }),
  );
});
