import { SpoorError } from "@spoor/core/general/errors";
import type { KubeObject } from "@spoor/core/objects/object";
import type { PatchTarget } from "@spoor/kube/patch/endpoint";

/** The object that a manifest names. A namespace that is also given must be the same one. */
export function targetOfManifest(
  { apiVersion, kind, metadata }: KubeObject,
  namespace?: string,
): PatchTarget {
  if (namespace && metadata.namespace && namespace !== metadata.namespace) {
    throw new SpoorError(
      "invalid",
      `the namespace from the provided object "${metadata.namespace}" does not match the namespace "${namespace}". You must pass '--namespace=${metadata.namespace}' to perform this operation.`,
    );
  }
  return { apiVersion, kind, name: metadata.name, namespace: metadata.namespace || namespace };
}
