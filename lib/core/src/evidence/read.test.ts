import { describe, expect, it } from "vitest";
import type { Json } from "../general/json.ts";
import { createRedactor } from "../redaction/redactor.ts";
import type { Evidence } from "./evidence.ts";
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
