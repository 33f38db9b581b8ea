import { describe, expect, it } from "vitest";
import { kindMatcher, resolveKind, resourceOf } from "./kinds.ts";
import { typeOf } from "./resource.ts";
import { nearest } from "../general/suggest.ts";
import { failureOf } from "../testing/objects.ts";

const knative = {
  ...resourceOf({ apiVersion: "serving.knative.dev/v1", kind: "Service" }),
  shortNames: ["ksvc"],
};

describe("resolveKind", () => {
  it.each(["deploy", "Deployment", "DEPLOYMENTS", "deployments.apps", "deployments.v1.apps", "deploy.apps"])(
    "takes %s",
    (text) => expect(resolveKind(text).map(typeOf)).toEqual(["deployments.apps"]),
  );

  it("expands a category", () => {
    expect(resolveKind("all").map(typeOf)).toEqual(
      expect.arrayContaining(["pods", "services", "jobs.batch"]),
    );
    expect(resolveKind("all").map(typeOf)).not.toContain("secrets");
  });

  it("prefers the given resources, with a built-in type first among equals", () => {
    const service = resourceOf({ apiVersion: "v1", kind: "Service" });
    expect(resolveKind("ksvc", [knative])).toEqual([knative]);
    expect(resolveKind("service", [knative, service, service])).toEqual([service, knative]);
    expect(resolveKind("services.serving", [knative, service])).toEqual([knative]);
    expect(resolveKind("svc", [knative])).toEqual([service]);
  });

  it("suggests the nearest kind", () => {
    expect(failureOf(() => resolveKind("deploymnet"))).toMatchObject({
      kind: "invalid",
      hint: 'Did you mean "deployment"?',
    });
  });
});

it.each([
  ["Gateway", "gateways"],
  ["ClusterPolicy", "clusterpolicies"],
  ["Prometheus", "prometheuses"],
])("guesses the plural of %s", (kind, plural) => {
  expect(resourceOf({ apiVersion: "example.io/v1", kind })).toMatchObject({ group: "example.io", plural });
});

it("matches a kind that nobody has seen, but only in the group that is named", () => {
  const isArgo = kindMatcher("applications.argoproj.io");
  expect(isArgo({ apiVersion: "argoproj.io/v1alpha1", kind: "Application" })).toBe(true);
  expect(isArgo({ apiVersion: "app.k8s.io/v1", kind: "Application" })).toBe(false);
});

it("suggests only what is close", () => {
  expect(nearest("retension", ["ignore", "retention"])).toBe("retention");
  expect(nearest("prod", ["staging", "prod-eu"])).toBe("prod-eu");
  expect(nearest("zebra", ["ignore", "retention"])).toBeUndefined();
});
