import { describe, expect, it } from "vitest";
import type { Json, JsonObject } from "../general/json.ts";
import { createRedactor } from "../redaction/redactor.ts";
import type { Evidence } from "./evidence.ts";
import { providerClusterMatcher } from "./provider-cluster.ts";
import { readAudit } from "./read.ts";

const event = {
  auditID: "id-1",
  stage: "ResponseComplete",
  verb: "patch",
  requestURI: "/apis/apps/v1/namespaces/shop/deployments/web?fieldManager=helm",
  user: { username: "admins", groups: ["ops"], extra: { sessionName: ["alice"] } },
  sourceIPs: ["1.2.3.4", "10.0.0.7"],
  userAgent: "helm own-token-123",
  objectRef: { apiGroup: "apps", resource: "deployments", namespace: "shop", name: "web" },
  responseStatus: { code: 200 },
  requestReceivedTimestamp: "2026-01-01T00:00:00.000100Z",
  stageTimestamp: "2026-01-01T00:00:00.020000Z",
};
const line = JSON.stringify(event);
const base64 = (value: unknown) => Buffer.from(JSON.stringify(value)).toString("base64");

function read(value: Json) {
  const [found, skipped] = [[] as Evidence[], [] as string[]];
  readAudit(value, {
    redactor: createRedactor({ key: Buffer.from("key"), cluster: "prod", tokens: ["own-token-123"] }),
    gunzip: (packed) => Buffer.from(packed).toString(),
    isOwn: providerClusterMatcher("prod"),
    onEvidence: (evidence) => found.push(evidence),
    onSkipped: (reason) => skipped.push(reason),
  });
  return { found, skipped };
}

it("keeps the caller, the session and the last address, and hides Spoor's tokens", () => {
  const [evidence] = read(event).found;
  expect(evidence).toMatchObject({
    resource: "deployments.apps",
    user: "admins",
    session: "alice",
    address: "10.0.0.7",
    manager: "helm",
  });
  expect(evidence!.userAgent).toMatch(/^helm redacted:/);
});

it.each<[string, Json]>([
  ["an EventList", { kind: "EventList", apiVersion: "audit.k8s.io/v1", items: [event] }],
  [
    "an EKS subscription",
    { awslogs: { data: base64({ messageType: "DATA_MESSAGE", logEvents: [{ message: line }] }) } },
  ],
  ["the output of filter-log-events", { events: [{ message: line }] }],
  ["an AKS message", { records: [{ category: "kube-audit", properties: { log: line } }] }],
])("finds the same event in %s", (_, envelope) => {
  expect(read(envelope)).toEqual(read(event));
});

it.each<[string, (cluster: string) => Json]>([
  [
    "EKS",
    (name) => ({
      awslogs: { data: base64({ logGroup: `/aws/eks/${name}/cluster`, logEvents: [{ message: line }] }) },
    }),
  ],
  [
    "AKS",
    (name) => ({
      records: [{ resourceId: `/A/MANAGEDCLUSTERS/${name.toUpperCase()}`, properties: { log: line } }],
    }),
  ],
])("keeps only its own cluster's events from %s, and counts the others", (_, envelopeOf) => {
  expect(read([envelopeOf("staging"), envelopeOf("prod")])).toEqual({
    ...read(event),
    skipped: ["other-cluster"],
  });
});

describe("a GKE log entry", () => {
  const entry = (resourceName: string, code = 0) => ({
    insertId: "id-2",
    timestamp: "2026-01-01T00:00:00Z",
    protoPayload: {
      serviceName: "k8s.io",
      methodName: "io.k8s.core.v1.pods.status.patch",
      resourceName,
      authenticationInfo: { principalEmail: "alice@example.com" },
      status: { code },
    },
  });

  it.each([
    ["core/v1/namespaces/shop/pods/web/status", "pods", "shop", "web", "status"],
    ["core/v1/namespaces/shop/finalize", "namespaces", "", "shop", "finalize"],
    ["core/v1/namespaces/shop/namespaces/shop", "namespaces", "", "shop", ""],
    ["storage.k8s.io/v1/storageclasses/fast", "storageclasses.storage.k8s.io", "", "fast", ""],
  ])("names %s, also in a Pub/Sub push", (path, resource, namespace, name, subresource) => {
    const { found } = read({ message: { data: base64(entry(path)) } });
    expect(found).toMatchObject([{ resource, namespace, name, subresource, user: "alice@example.com" }]);
  });

  it("is passed over when it names another cluster", () => {
    const other = { ...entry("core/v1/nodes/a"), resource: { labels: { cluster_name: "staging" } } };
    expect(read({ message: { data: base64(other) } })).toEqual({ found: [], skipped: ["other-cluster"] });
  });

  const unstored = { apiVersion: "v1", kind: "Node", metadata: { name: "a", uid: "u" } };
  const stored = { ...unstored, metadata: { ...unstored.metadata, resourceVersion: "7" } };
  const deleted = { kind: "Status", details: { uid: "u" } };

  it.each<[string, string, string, JsonObject]>([
    ["patch", "without bodies", "unsure", {}],
    ["create", "that returned no version", "dry-run", { response: unstored }],
    ["create", "that returned a version", "a write", { response: stored }],
    ["delete", "without options in its body", "unsure", { response: deleted }],
    ["delete", "with options", "a write", { request: { kind: "DeleteOptions" }, response: deleted }],
    [
      "delete",
      "with a dry run in its options",
      "dry-run",
      { request: { dryRun: ["All"] }, response: deleted },
    ],
  ])("for a %s %s is taken as: %s", (verb, _, outcome, bodies) => {
    const { protoPayload, ...rest } = entry("core/v1/nodes/a");
    const { found, skipped } = read({
      ...rest,
      protoPayload: { ...protoPayload, methodName: verb, ...bodies },
    });
    expect(skipped[0] ?? (found[0]!.effect || "a write")).toBe(outcome);
  });

  it("is passed over when it failed", () => {
    expect(read(entry("core/v1/nodes/a", 5))).toEqual({ found: [], skipped: ["rejected"] });
  });
});

it.each<[string, Json]>([
  ["read", { ...event, verb: "get" }],
  ["read", { ...event, verb: "create", objectRef: { ...event.objectRef, subresource: "token" } }],
  ["stage", { ...event, stage: "RequestReceived" }],
  ["dry-run", { ...event, requestURI: "/x?dryRun=All" }],
  ["dry-run", { ...event, verb: "delete", requestObject: { dryRun: ["All"] } }],
  ["rejected", { ...event, responseStatus: { code: 404 } }],
  ["truncated", `${line.slice(0, 80)}[Truncated...]`],
  ["unreadable", { ...event, user: 7 }],
])("passes over an event, and counts it as %s", (reason, value) => {
  expect(read(value)).toEqual({ found: [], skipped: [reason] });
});

it("takes a delete that lost its bodies for one that may have been a dry run", () => {
  const cut = { ...event, verb: "delete", annotations: { "audit.k8s.io/truncated": "true" } };
  expect(read(cut)).toMatchObject({ found: [{ effect: "unsure" }], skipped: ["truncated"] });
});
