import type { Cluster } from "./servers/kubernetes.ts";

export const CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/** Defines a type that holds anything. Its status is an ordinary field. It is served a moment later. */
export async function createCrd(
  cluster: Cluster,
  kind: string,
  options: {
    group?: string;
    scope?: string;
    versions?: string[];
    plural?: string;
    shortNames?: string[];
  } = {},
) {
  const { group = "example.io", scope = "Namespaced", versions = ["v1"] } = options;
  const { plural = `${kind.toLowerCase()}s`, shortNames } = options;
  const schema = { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } };
  const spec = {
    group,
    scope,
    names: { kind, plural, shortNames },
    versions: versions.map((name, i) => ({ name, served: true, storage: i === 0, schema })),
  };
  const annotations = { "api-approved.kubernetes.io": "unapproved, for a test" };
  await cluster.request("POST", CRDS, {
    body: { metadata: { name: `${plural}.${group}`, annotations }, spec },
  });
  return plural;
}
