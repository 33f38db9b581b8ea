import fc from "fast-check";
import { expect, it } from "vitest";
import { DEFINITIONS } from "./cluster-api.ts";
import { readPage } from "./read-page.ts";

const read = (text: string) => readPage(Buffer.from(text), DEFINITIONS);

it("cuts out the same items as a JSON parser, however the list is laid out", () => {
  const item = fc.record({
    spec: fc.jsonValue(),
    metadata: fc.record({ name: fc.string({ minLength: 1, unit: "binary" }) }),
  });
  fc.assert(
    fc.property(fc.array(item), fc.constantFrom(0, 2), (items, indent) => {
      const text = JSON.stringify({ other: [{}], items, metadata: { resourceVersion: "7" } }, null, indent);
      const type = { apiVersion: "apiextensions.k8s.io/v1", kind: DEFINITIONS.kind };
      const expected = JSON.parse(text).items.map((one: object) => ({ ...type, ...one }));
      expect(read(text).items.map(({ snapshot }) => JSON.parse(snapshot.text))).toEqual(expected);
    }),
  );
});

it.each([
  "",
  "<html>",
  '{"metadata":{"resourceVersion":"7"}}',
  '{"metadata":{"resourceVersion":"7"},"items":[',
])("does not take %j for an empty list", (text) => expect(() => read(text)).toThrow("malformed"));
