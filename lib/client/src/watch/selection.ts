import { SpoorError } from "@spoor/core/general/errors";
import { globsMatcher, isGlob, listOf } from "@spoor/core/general/glob";
import { parseLabelSelector } from "@spoor/core/filter/label-selector";
import type { Resource } from "@spoor/core/objects/resource";
import type { Scope } from "@spoor/kube/cluster-api";
import { checkName, nameSelector } from "@spoor/kube/selectors";

/** Names and namespaces may be globs, and a leading `!` negates. */
export interface Selection {
  /** As kubectl takes it: `deploy`, `Deployment`, `deployments.apps`, `all`. */
  kind: string | string[];
  name?: string | string[] | undefined;
  /** By default, all. */
  namespace?: string | string[] | undefined;
  /** A label selector, such as `app=web`. */
  labels?: string | undefined;
}

/** Past this, one watch that is filtered here costs less than one for each name. */
const MAX_WATCHED_NAMES = 5;

export function checkSelection({ name, namespace, labels }: Omit<Selection, "kind">): void {
  if (labels) parseLabelSelector(labels);
  for (const one of listOf(name)) checkName(one, "name");
  for (const one of listOf(namespace)) checkName(one, "namespace");
  if (labels && listOf(name).length > 0) {
    throw new SpoorError("invalid", "cannot specify both resource names and a label selector", {
      hint: "Give names, which may be globs, or a selector.",
    });
  }
}

/** The narrowest watches that cover the selection, so that narrow rights are enough. */
export function scopesOf(resource: Resource, { name, namespace, labels }: Selection): Scope[] {
  const namespaces = resource.namespaced ? literals(namespace, Infinity) : [undefined];
  return namespaces.flatMap((namespace) =>
    literals(name, MAX_WATCHED_NAMES).map((name) => ({
      resource,
      namespace,
      labelSelector: labels,
      fieldSelector: name && nameSelector(name),
    })),
  );
}

/** Tests a `namespace/name`. A cluster-scoped object is in no namespace, so none excludes it. */
export function keyMatcher({ name, namespace }: Omit<Selection, "kind">): (key: string) => boolean {
  const [isName, isNamespace] = [globsMatcher(listOf(name)), globsMatcher(listOf(namespace))];
  return (key) => {
    const slash = key.indexOf("/");
    return (slash === 0 || isNamespace(key.slice(0, slash))) && isName(key.slice(slash + 1));
  };
}

function literals(terms: string | string[] | undefined, most: number): (string | undefined)[] {
  const wanted = [...new Set(listOf(terms))].filter((term) => !term.startsWith("!"));
  return wanted.length === 0 || wanted.length > most || wanted.some(isGlob) ? [undefined] : wanted;
}
