import { SpoorError } from "@spoor/core/general/errors";
import { ALL_KEYS, inRange, keyOf, rangeOfNamespace } from "@spoor/core/changes/key-range";
import type { ClusterRecord, EventRecord, PageRecord } from "@spoor/core/changes/record";
import { isStub, Snapshot } from "@spoor/core/objects/snapshot";
import fc from "fast-check";
import { expect, it } from "vitest";
import { encodeMessages } from "./codec.ts";
import { decodeMessage } from "./decode.ts";
import { comparable, configMap, event, STAMP } from "./testing/records.ts";

const type = "configmaps";
const names = { group: "", version: "v1", plural: type, singular: "configmap", kind: "ConfigMap" };
const RECORDS: ClusterRecord[] = [
  { ...event(1), deleted: true, notBefore: 1 },
  { record: "event", ...STAMP, type, range: ALL_KEYS, prev: "1", rv: "2" },
  { record: "page", ...STAMP, type, range: ALL_KEYS, rv: "3", snapshots: [configMap("a"), configMap("b")] },
  { record: "page", ...STAMP, type, range: ALL_KEYS, rv: "3", snapshots: [] },
  {
    record: "probe",
    ...STAMP,
    type,
    rv: "4",
    clusterUid: "u",
    resource: { ...names, namespaced: true, shortNames: ["cm"], categories: [] },
  },
  { record: "import", ...STAMP, type, origin: "dump", snapshot: new Snapshot({ text: '{ "n": 1.50 }' }) },
  {
    record: "report",
    ...STAMP,
    scopes: [{ type, namespace: "a", state: "failing", since: 1, message: "m" }],
  },
];

const roundTrip = (records: ClusterRecord[], maxBytes: number) =>
  encodeMessages(records, { maxBytes }).flatMap((message) => {
    expect(message.length).toBeLessThanOrEqual(maxBytes);
    return decodeMessage(message);
  });
const decode = (text: string) => decodeMessage(Buffer.from(text));

it.each([400, 1e6])("carries every kind of record, in messages of %i bytes", (maxBytes) => {
  expect(comparable(roundTrip(RECORDS, maxBytes))).toEqual(comparable(RECORDS));
});

it("splits a page into pages that tile its range, whatever the order of its objects", () => {
  const objects = fc.uniqueArray(
    fc.tuple(fc.string({ unit: "grapheme", minLength: 1, maxLength: 3 }), fc.nat(900)),
    {
      selector: ([name]) => name,
      maxLength: 40,
    },
  );
  fc.assert(
    fc.property(objects, (all) => {
      const snapshots = all.map(([name, size]) => configMap(name, "x".repeat(size)));
      const range = rangeOfNamespace("ns");
      const pages = roundTrip(
        [{ record: "page", ...STAMP, type, range, rv: "1", snapshots }],
        800,
      ) as PageRecord[];
      expect([...pages.map((page) => page.range.from), range.to]).toEqual([
        range.from,
        ...pages.map((page) => page.range.to),
      ]);
      const inside = pages.flatMap((page) =>
        page.snapshots.filter(({ object }) => inRange(keyOf(object.metadata), page.range)),
      );
      expect(inside.map(({ object }) => object.metadata.name).sort()).toEqual(
        all.map(([name]) => name).sort(),
      );
    }),
  );
});

it("stubs only the object that is too large", () => {
  const records = roundTrip([event(1), event(2, "x".repeat(2000)), event(3)], 1000) as EventRecord[];
  expect(records.map(({ snapshot }) => isStub(snapshot!.object))).toEqual([false, true, false]);
});

it("ignores unknown fields", () => {
  const text = '{"spoor":1,"new":1}\n{"record":"report","opened":1,"time":2,"scopes":[],"new":1}\n';
  expect(decode(text)).toEqual([{ record: "report", ...STAMP, scopes: [] }]);
});

const IMPORT = '{"spoor":1}\n{"record":"import","opened":1,"time":2,"type":"a","origin":"dump"';
it.each([
  ["", "not a Spoor message"],
  ["hello\n", "not a Spoor message"],
  ['{"spoor":2}\n', "format 2, newer than"],
  ['{"spoor":1}\n{"record":"constructor"}\n', 'unknown kind of record "constructor"'],
  ['{"spoor":1}\n{"record":"report","opened":1,"time":"2"}\n', "invalid report record: time"],
  [`${IMPORT}}\n`, "it has 0 objects"],
  [`${IMPORT},"objects":1}\n{"kind"`, "cut short"],
])("gives the reason why %j is undecodable", (text, reason) => {
  expect(() => decode(text)).toThrow(reason);
});

it("throws only SpoorErrors, whichever byte is damaged", () => {
  const [message] = encodeMessages(RECORDS, { maxBytes: 1e6 });
  fc.assert(
    fc.property(fc.nat(message!.length - 1), fc.nat(255), (index, byte) => {
      try {
        return decodeMessage(message!.with(index, byte)).length > 0;
      } catch (error) {
        return error instanceof SpoorError;
      }
    }),
  );
});
