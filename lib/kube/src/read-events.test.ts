import { Readable } from "node:stream";
import { type JsonObject, parseJson, stringifyJson } from "@spoor/core/general/json";
import { isStub } from "@spoor/core/objects/snapshot";
import { anyJson, scaledRuns } from "@spoor/core/testing/objects";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { recoveryOf } from "./api-error.ts";
import { MAX_EVENT_BYTES, readEvents } from "./read-events.ts";
import { CONFIG_MAPS } from "./testing/fixtures.ts";

/** The events that came before the stream ended or failed. */
async function read(chunks: Iterable<Buffer | string>) {
  const events: any[] = [];
  const source = Readable.from(chunks).map((chunk) => Buffer.from(chunk));
  try {
    for await (const batch of readEvents(source, CONFIG_MAPS)) {
      expect(batch).not.toEqual([]);
      events.push(...batch);
    }
    return { events };
  } catch (error: any) {
    return { events, error };
  }
}

function configMap(name: string, body: JsonObject = {}) {
  const metadata = { name, namespace: "shop", uid: "u", resourceVersion: "7" };
  return { kind: "ConfigMap", apiVersion: "v1", metadata, ...body };
}

const lineOf = (type: string, object: unknown) => `${stringifyJson({ type, object })}\n`;
const GOOD = lineOf("ADDED", configMap("good"));

/** Go's own, and those that an aggregated API or a proxy may use. */
const LAYOUTS: ((type: string, object: string) => string)[] = [
  (type, object) => `{"type":"${type}","object":${object}}\n`,
  (type, object) => `{"type":"${type}","object":${object}}\r\n\r\n`,
  (type, object) => `{"object":${object},"type":"${type}"}\n`,
  (type, object) => ` { "type": "${type}", "object": ${object} } \n \n`,
  (type, object) => `{"id":{"a":"}"},"type":"${type}","object":${object}}\n`,
];

const anyEvent = fc
  .record({
    type: fc.constantFrom("ADDED", "MODIFIED", "DELETED", "BOOKMARK"),
    name: fc.constantFrom("web", "é😀", 'a"b', "system:a\\b"),
    fields: fc.shuffledSubarray(["name", "namespace", "uid", "resourceVersion"], { minLength: 4 }),
    isSorted: fc.boolean(),
    spec: anyJson,
    layout: fc.constantFrom(...LAYOUTS),
  })
  .map(({ type, name, fields, isSorted, spec, layout }) => {
    const { kind, apiVersion, metadata: all }: any = configMap(name);
    const metadata = Object.fromEntries(fields.map((field) => [field, all[field]]));
    // A custom resource has its keys sorted, and a built-in one starts with its kind.
    const object = isSorted ? { apiVersion, kind, metadata, spec } : { kind, apiVersion, metadata, spec };
    const text = stringifyJson(object);
    const expected = type === "BOOKMARK" ? { type, rv: "7" } : { type, rv: "7", key: `shop/${name}`, text };
    return { line: layout(type, text), expected };
  });

const plain = ({ snapshot, ...event }: any) => ({ ...event, ...(snapshot && { text: snapshot.text }) });

function cutAt(bytes: Buffer, places: number[]): Buffer[] {
  const ends = [...places.map((place) => place % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return ends.map((end, i) => bytes.subarray(ends[i - 1] ?? 0, end));
}

describe("a stream", () => {
  const stream = fc.array(anyEvent, { minLength: 1, maxLength: 4 });
  const places = fc.array(fc.noBias(fc.nat()), { maxLength: 40, size: "max" });

  it("gives the same events however its bytes are chunked", async () => {
    const property = fc.asyncProperty(stream, places, async (sent, cuts) => {
      const { events, error } = await read(cutAt(Buffer.from(sent.map(({ line }) => line).join("")), cuts));
      expect(error).toBeUndefined();
      expect(events.map(plain)).toEqual(sent.map(({ expected }) => expected));
    });
    await fc.assert(property, { numRuns: scaledRuns(500) });
  });

  it("that is cut off at any byte gives its whole lines, and nothing of the rest", async () => {
    const bytes = Buffer.from(GOOD + lineOf("MODIFIED", configMap("next", { data: { a: "é}}" } })));
    for (let end = 0; end < bytes.length; end++) {
      const { events, error } = await read([bytes.subarray(0, end)]);
      expect(error).toBeUndefined();
      expect(events.map(({ key }) => key)).toEqual(end < GOOD.length ? [] : ["shop/good"]);
    }
  });

  it("that breaks gives what came before, and then the failure", async () => {
    async function* breaking() {
      yield Buffer.from(GOOD + GOOD.slice(0, 30));
      throw new Error("reset");
    }
    const batches = readEvents(breaking(), CONFIG_MAPS);
    expect((await batches.next()).value).toMatchObject([{ key: "shop/good" }]);
    await expect(batches.next()).rejects.toThrow("reset");
  });

  it("is read only on demand, and closed when its reader leaves", async () => {
    const source = { taken: 0, isClosed: false };
    async function* endless() {
      try {
        for (;;) yield (source.taken++, Buffer.from(GOOD));
      } finally {
        source.isClosed = true;
      }
    }
    for await (const _ of readEvents(endless(), CONFIG_MAPS)) break;
    expect(source).toEqual({ taken: 1, isClosed: true });
  });
});

describe("a failure", () => {
  it.each([
    [{ code: 410, message: "too old resource version: 1 (9)" }, "relist", "too old resource version"],
    [{ code: 403, message: "forbidden" }, "await-rights", "forbidden"],
    [{ code: 504, message: "Too large resource version" }, "retry", "Too large"],
    [{}, "retry", "answered 500"],
  ])("in an ERROR event %j ends the stream, after the events before it", async (status, recovery, text) => {
    const { events, error } = await read([GOOD + lineOf("ERROR", { kind: "Status", ...status }) + GOOD]);
    expect(events).toHaveLength(1);
    expect(recoveryOf(error)).toBe(recovery);
    expect(error.message).toContain(text);
  });

  it.each([
    ["a proxy's page", "<html>hunter2</html>\n"],
    ["a list", '["hunter2"]\n'],
    ["no object", lineOf("ADDED", "hunter2")],
    ["an unknown type", lineOf("hunter2", configMap("a"))],
    ["no name", lineOf("ADDED", { metadata: { resourceVersion: "1" }, data: "hunter2" })],
    ["no version", lineOf("ADDED", { metadata: { name: "hunter2" } })],
    ["a bookmark without a version", lineOf("BOOKMARK", { metadata: { name: "hunter2" } })],
    ["broken JSON", '{"type":"ADDED","object":{"data":hunter2}}\n'],
  ])("to read %s is never skipped, and does not quote it", async (_, line) => {
    const { events, error } = await read([GOOD + line + GOOD]);
    expect(events).toHaveLength(1);
    expect(error).toMatchObject({ kind: "unavailable", message: expect.stringContaining("malformed") });
    expect(error.message).not.toContain("hunter2");
  });

  it("ends a line that never does, before it fills the memory", async () => {
    const chunk = Buffer.alloc(1 << 20, "a");
    let sent = 0;
    async function* endless() {
      while ((sent += chunk.length) < 2 * MAX_EVENT_BYTES) yield chunk;
    }
    await expect(readEvents(endless(), CONFIG_MAPS).next()).rejects.toThrow("of over 64 MiB");
    expect(sent).toBe(MAX_EVENT_BYTES + chunk.length);
  });
});

describe("an object", () => {
  it("of many megabytes arrives whole, and the limit counts each line on its own", async () => {
    const object = configMap("big", { data: { a: "é\0".repeat(1 << 20) } });
    const line = Buffer.from(lineOf("ADDED", object));
    const chunks = cutAt(
      line,
      Array.from({ length: 500 }, (_, i) => i * 16_001),
    );
    const count = Math.ceil(MAX_EVENT_BYTES / line.length) + 1;
    const { events, error } = await read(Array.from({ length: count }, () => chunks).flat());
    expect(error).toBeUndefined();
    expect(events).toHaveLength(count);
    expect(events.at(-1).snapshot.text === JSON.stringify(object)).toBe(true);
  });

  it.each(LAYOUTS.slice(0, 4))("that is nested too deeply becomes a stub (layout %#)", async (layout) => {
    const deep = "[".repeat(9000) + "]".repeat(9000);
    const text = JSON.stringify(configMap("deep", { spec: 0 })).replace('"spec":0', `"spec":${deep}`);
    const { events } = await read([layout("ADDED", text) + GOOD]);
    expect(events.map(({ snapshot }) => isStub(snapshot.object))).toEqual([true, false]);
  });

  it("is named by its own metadata, not by that of an object inside it", async () => {
    const { events } = await read([lineOf("ADDED", { data: configMap("inner"), ...configMap("outer") })]);
    expect(events).toMatchObject([{ key: "shop/outer" }]);
  });

  it("gets the type that it lacks, and keeps a version that is not a number", async () => {
    const metadata = { name: "a", namespace: "shop", resourceVersion: "v-1" };
    const { events } = await read([lineOf("ADDED", { metadata })]);
    expect(events[0].rv).toBe("v-1");
    expect(parseJson(events[0].snapshot.text)).toEqual({ apiVersion: "v1", kind: "ConfigMap", metadata });
  });
});
