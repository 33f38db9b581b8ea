import { Readable } from "node:stream";
import { scaledRuns } from "@spoor/core/testing/objects";
import fc from "fast-check";
import { expect, it } from "vitest";
import { MAX_EVENT_BYTES, splitBatch, TooLargeError } from "./split-batch.ts";

async function split(text: string, chunkBytes = 1 << 16, maxBytes = Infinity) {
  const bytes = Buffer.from(text);
  const chunks: Buffer[] = [];
  for (let at = 0; at < bytes.length; at += chunkBytes) chunks.push(bytes.subarray(at, at + chunkBytes));
  const parts: any[] = [];
  let tooLarge = 0;
  const limits = { maxBytes, onEventTooLarge: () => tooLarge++ };
  for await (const part of splitBatch(Readable.from(chunks), limits)) parts.push(JSON.parse(part));
  return { parts, tooLarge };
}

it("gives every event once and in order, each part in the batch's envelope, wherever the chunks end", async () => {
  const awkward = fc.string({ unit: fc.constantFrom('"', "\\", "]", "}", "{", ",", "é"), minLength: 1 });
  const layout = fc.record({
    isBare: fc.boolean(),
    indent: fc.nat(1),
    chunkBytes: fc.integer({ min: 99, max: 9999 }),
  });
  await fc.assert(
    fc.asyncProperty(awkward, layout, async (text, { isBare, indent, chunkBytes }) => {
      const padding = text.repeat(50_000 / text.length);
      const items = Array.from({ length: 25 }, (_, id) => ({ id, padding, list: [{ text }] }));
      const envelope = { filters: [text], metadata: { text } };
      const batch = isBare ? items : { ...envelope, items, after: [] };
      const { parts } = await split(JSON.stringify(batch, null, indent), chunkBytes);
      expect(parts.length).toBeGreaterThan(1);
      expect(parts.flatMap((part) => (isBare ? part : part.items))).toEqual(items);
      if (!isBare) for (const part of parts) expect(part).toMatchObject(envelope);
    }),
    { numRuns: scaledRuns(0.1) },
  );
});

const huge = { text: 'a"}'.repeat(MAX_EVENT_BYTES / 3) };

it("leaves out an event that is too large, and reads the others", async () => {
  const { parts, tooLarge } = await split(JSON.stringify({ items: [{ id: 1 }, huge, { id: 2 }] }));
  expect(parts.flatMap(({ items }) => items).flat()).toEqual([{ id: 1 }, { id: 2 }]);
  expect(tooLarge).toBe(1);
});

it("refuses a body that is over the limit, or too large and without a list", async () => {
  await expect(split("[{},{},{}]", 2, 9)).rejects.toThrow(TooLargeError);
  await expect(split(JSON.stringify(huge))).rejects.toThrow(TooLargeError);
});
