import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { isFingerprint, usesOtherKey } from "./fingerprint.ts";
import type { JsonObject } from "../general/json.ts";
import type { KubeObject } from "../objects/object.ts";
import { valueAt } from "../paths/path.ts";
import { createRedactor, type RedactorOptions } from "./redactor.ts";
import { Snapshot } from "../objects/snapshot.ts";
import { objectOf } from "../testing/objects.ts";

const base64 = (text: string) => Buffer.from(text).toString("base64");
const secret = (body: JsonObject, metadata: JsonObject = {}) =>
  objectOf({ kind: "Secret", ...body }, metadata);
const LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration";
const PASSWORD = "hunter2-hunter2";

/** Also holds every case to the rule that a second pass changes nothing. */
function redact(object: KubeObject, options: Partial<RedactorOptions> = {}): Snapshot {
  const redactor = createRedactor({ key: Buffer.from("key"), cluster: "prod", ...options });
  const once = redactor.redact(new Snapshot({ text: JSON.stringify(object) }), object);
  expect(redactor.redact(new Snapshot({ text: once.text }), object).text).toBe(once.text);
  return once;
}

function expectNoPassword({ text }: Snapshot): void {
  expect(text).not.toContain(PASSWORD);
  expect(text).not.toContain(base64(PASSWORD));
}

describe("a Secret", () => {
  it("keeps its keys, with one fingerprint for each value", () => {
    const { object } = redact(
      secret({ data: { a: base64("1"), b: base64("2") }, stringData: { c: "1", d: 1 } }),
    );
    const [a, b, c, d] = ["data.a", "data.b", "stringData.c", "stringData.d"].map((path) =>
      valueAt(object, path),
    );
    expect([a, b].every(isFingerprint)).toBe(true);
    expect([c, d]).toEqual([a, a]);
    expect(b).not.toBe(a);
  });

  it("keeps no annotation that could hold a copy, of today's value or an older one", () => {
    const manifest = JSON.stringify(secret({ stringData: { password: PASSWORD } }));
    const annotations = {
      [LAST_APPLIED]: manifest,
      packed: gzipSync(manifest).toString("base64"),
      note: PASSWORD,
    };
    const harmless = { "meta.helm.sh/release-name": "shop" };
    const { object } = redact(
      secret({ data: { password: base64("new") } }, { annotations: { ...annotations, ...harmless } }),
    );
    for (const key of Object.keys(annotations)) {
      expect(isFingerprint(valueAt(object, ["metadata", "annotations", key]))).toBe(true);
    }
    expect(object.metadata.annotations).toMatchObject(harmless);
  });

  it("keeps no copy in a label or a harmless annotation", () => {
    const metadata = {
      labels: { copy: PASSWORD, app: "web" },
      annotations: { "helm.sh/hook": base64(PASSWORD) },
    };
    const redacted = redact(secret({ data: { a: base64(PASSWORD) } }, metadata));
    expectNoPassword(redacted);
    expect(redacted.object.metadata.labels).toMatchObject({ app: "web" });
  });

  it.each([[PASSWORD], [[PASSWORD]], [{ a: { b: PASSWORD } }], [JSON.parse(`{"__proto__":"${PASSWORD}"}`)]])(
    "is hidden with data of the shape %j",
    (data) => expectNoPassword(redact(secret({ data }, { annotations: data }))),
  );

  it("is hidden when it is too deep to read, or poses as a stub", () => {
    const deep = JSON.parse("[".repeat(300) + "]".repeat(300));
    expectNoPassword(redact(secret({ stringData: { a: PASSWORD }, deep })));
    expectNoPassword(redact(secret({ stringData: { a: PASSWORD }, spoorStub: {} })));
    expectNoPassword(redact(secret({ spoorStub: {} }, { annotations: { a: PASSWORD } })));
  });

  it("names the key of its fingerprints", () => {
    const under = (key: string, a: string) =>
      redact(secret({ stringData: { a } }), { key: Buffer.from(key) }).text;
    expect(usesOtherKey(under("1", "x"), under("2", "x"))).toBe(true);
    expect(usesOtherKey(under("1", "x"), under("1", "y"))).toBe(false);
    expect(usesOtherKey("{}", under("1", "y"))).toBe(false);
  });
});

describe("a Secret inside another object", () => {
  const inner = secret({ data: { password: base64(PASSWORD) } });

  it.each([
    ["its body", { manifest: inner }],
    ["a typed list", { list: { kind: "SecretList", items: [{ data: inner.data! }] } }],
    ["JSON", { text: JSON.stringify(inner, null, 2) }],
    ["JSON in JSON", { text: JSON.stringify({ text: JSON.stringify(inner) }) }],
    ["YAML", { text: `apiVersion: v1\r\nkind: "Secret"\r\nstringData:\r\n  a: ${PASSWORD}\r\n` }],
  ])("is hidden in %s", (_, spec) => {
    const redacted = redact(
      objectOf({ spec, other: "kept" }, { annotations: { [LAST_APPLIED]: JSON.stringify({ spec }) } }),
    );
    expectNoPassword(redacted);
    expect(redacted.object.other).toBe("kept");
  });

  it("is not confused with a reference to one", () => {
    const object = objectOf({ ref: { kind: "Secret", name: "tls" }, text: "kind: Secret\nmetadata: {}" });
    expect(redact(object).object).toEqual(object);
  });
});

describe("a redact rule", () => {
  const rules = [{ kind: "cm", name: "*-credentials", paths: ["data"] }];
  const configMap = (name: string, data: JsonObject, metadata: JsonObject = {}) =>
    objectOf({ kind: "ConfigMap", data }, { name, ...metadata });

  it("hides values only in the objects that it selects", () => {
    expectNoPassword(redact(configMap("db-credentials", { a: PASSWORD }), { rules }));
    expect(redact(configMap("settings", { a: PASSWORD }), { rules }).text).toContain(PASSWORD);
  });

  it("hides an older value in last-applied, and leaves other annotations", () => {
    const annotations = { [LAST_APPLIED]: JSON.stringify({ data: { a: PASSWORD } }), team: "shop" };
    const redacted = redact(configMap("db-credentials", {}, { annotations }), { rules });
    expectNoPassword(redacted);
    expect(redacted.object.metadata.annotations).toMatchObject({ team: "shop" });
  });

  it.each(["env[name=PASS*].value", '{.env[?(@.name=="PASSWORD")].value}'])("takes %s", (path) => {
    const env = [
      { name: "MODE", value: "fast" },
      { name: "PASSWORD", value: PASSWORD },
    ];
    const redacted = redact(objectOf({ env }), { rules: [{ paths: [path] }] });
    expectNoPassword(redacted);
    expect(valueAt(redacted.object, "env[name=MODE].value")).toBe("fast");
  });

  it("leaves no copy in managedFields", () => {
    const managedFields = [{ manager: "m", fieldsV1: { "f:keys": { [`v:"${PASSWORD}"`]: {} } } }];
    expectNoPassword(
      redact(objectOf({ keys: [PASSWORD] }, { managedFields }), { rules: [{ paths: ["keys"] }] }),
    );
  });

  it("never hides an object's identity", () => {
    const object = objectOf({}, { uid: "u", resourceVersion: "7" });
    expect(redact(object, { rules: [{ paths: ["*"] }] }).object).toEqual(object);
  });
});

it("replaces Spoor's own tokens wherever they stand", () => {
  const object = objectOf({
    url: `https://spoor/admission/${PASSWORD}?x`,
    encoded: base64(PASSWORD),
    [PASSWORD]: 1,
  });
  const redacted = redact(object, { tokens: [PASSWORD, ""] });
  expectNoPassword(redacted);
  expect(redacted.object.url).toMatch(/^https:\/\/spoor\/admission\/redacted:[0-9a-f:]+\?x$/);
});

it("does not parse a snapshot that nothing applies to", () => {
  const rules = [{ kind: "ConfigMap", paths: ["data"] }];
  const redactor = createRedactor({ key: Buffer.from("key"), cluster: "prod", rules, tokens: [PASSWORD] });
  const unparsable = new Snapshot({ text: '{"imagePullSecrets": ...' });
  expect(redactor.redact(unparsable, { apiVersion: "v1", kind: "Pod" })).toBe(unparsable);
});
