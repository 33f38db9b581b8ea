import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { scaledRuns } from "@spoor/core/testing/objects";
import fc from "fast-check";
import { expect, it } from "vitest";
import { stringify } from "yaml";
import { splitDocuments } from "./split-documents.ts";

async function split(input: string | Buffer, { chunkSize = 65_536, maxBytes = 2 ** 28 } = {}) {
  const bytes = Buffer.from(input);
  const chunks = [];
  for (let i = 0; i < bytes.length; i += chunkSize) chunks.push(bytes.subarray(i, i + chunkSize));
  const found = [];
  for await (const batch of splitDocuments(Readable.from(chunks), { maxBytes })) found.push(...batch);
  return found.map((document) => [document.line, "problem" in document ? document.problem : document.value]);
}

it("gives the same values however they are laid out, saved and chunked", async () => {
  const values = fc.array(fc.record({ text: fc.string({ unit: "grapheme" }), list: fc.array(fc.integer()) }));
  const layouts = fc.constantFrom<(value: object) => string>(
    (value) => `${JSON.stringify(value)}\n`,
    (value) => JSON.stringify(value),
    (value) => `${JSON.stringify(value, null, 4)}\n\n`,
    (value) => JSON.stringify(value, null, "\t"),
    (value) => `--- # next\n${stringify(value)}`,
  );
  const savers = fc.constantFrom<(text: string) => Buffer>(
    (text) => Buffer.from(text),
    (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
    (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
    (text) => gzipSync(Buffer.from(`\ufeff${text}`, "utf16le").swap16()),
  );
  await fc.assert(
    fc.asyncProperty(
      values,
      layouts,
      savers,
      fc.integer({ min: 1, max: 99 }),
      async (all, lay, save, chunkSize) => {
        const found = await split(save(all.map(lay).join("")), { chunkSize });
        expect(found.map(([, value]) => value)).toEqual(all);
      },
    ),
    { numRuns: scaledRuns(300) },
  );
});

it("loses only the line that was cut, wherever it was cut", async () => {
  const line = '{"a":["hunter2",{"b":"x\\"y"}],"c":{}}';
  for (let cut = 1; cut < line.length; cut++) {
    expect(await split(`{"n":1}\n${line.slice(0, cut)}\n{"n":3}\n{"n":4}`), `cut at ${cut}`).toEqual([
      [1, { n: 1 }],
      [2, "not valid JSON"],
      [3, { n: 3 }],
      [4, { n: 4 }],
    ]);
  }
});

it("gives a document before the input ends", async () => {
  const source = new Readable({ read() {} });
  source.push('{\n  "n": 1\n}\n');
  expect((await splitDocuments(source).next()).value).toMatchObject([{ value: { n: 1 } }]);
});

it.each([
  ['{\n "a": 1,\n "hunter2" 2\n}', 3, "not valid JSON"],
  ["# note\na: 1\na: hunter2", 3, "not valid YAML (duplicate key)"],
  ["a: *hunter2", 1, "not valid YAML (its aliases cannot be expanded)"],
  [`{"a":${"[".repeat(300)}${"]".repeat(300)}}`, 1, "the value is nested more than 256 levels deep"],
  [Buffer.from('\n{"a":"é"}', "latin1"), 2, "not UTF-8 text; save the file as UTF-8"],
])("names the line of a fault, and quotes nothing (%#)", async (input, line, problem) => {
  expect(await split(input)).toEqual([[line, problem]]);
});

it("reads YAML's scalars as Kubernetes does", async () => {
  const yaml =
    "mode: 0644\nbig: 9223372036854775807\nat: 2026-01-01T00:00:00Z\n.: .\nx: &x {a: 1}\nz: {<<: *x}";
  const value = {
    mode: 420,
    big: 2n ** 63n - 1n,
    at: "2026-01-01T00:00:00Z",
    ".": ".",
    x: { a: 1 },
    z: { a: 1 },
  };
  expect(await split(yaml)).toEqual([[1, value]]);
  expect(await split('---\n{\n  kind: "Pod",\n}\n')).toEqual([[2, { kind: "Pod" }]]);
});

it.each([true, false])("reads a large YAML List an item at a time (indented: %s)", async (indentSeq) => {
  const items = Array.from({ length: 300 }, (_, n) => ({ n, text: `- ${"x".repeat(999)}\nkind: y\n` }));
  const found = await split(
    stringify({ apiVersion: "v1", items, kind: "PodList" }, { indentSeq, lineWidth: 0 }),
  );
  expect(found).toEqual(
    items.map((item) => [3 + 4 * item.n, { apiVersion: "v1", kind: "PodList", items: [item] }]),
  );
});

it("stops at a document that is over the limit", async () => {
  const found = await split(`{}\n{"a":"${"x".repeat(3 * 2 ** 20)}"}`, { maxBytes: 2 ** 20 });
  expect(found).toEqual([
    [1, {}],
    [2, expect.stringContaining("larger than 1 MiB")],
  ]);
});
