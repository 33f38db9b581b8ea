import { isKind, SpoorError } from "@spoor/core/general/errors";
import { resolveKind } from "@spoor/core/objects/kinds";
import { groupOf } from "@spoor/core/objects/object";
import { type Resource, typeOf } from "@spoor/core/objects/resource";
import { didYouMean, quoted } from "@spoor/core/general/suggest";
import type { Discovery } from "./cluster-api.ts";

/** A kind as it is typed (`deploy`, `deployments.v1.apps`), or as a manifest gives it, with `apiVersion`. */
export interface TypeName {
  kind: string;
  apiVersion?: string | undefined;
}

const VERSIONED = /^([^.]+)\.(v\d+(?:(?:alpha|beta)\d+)?)\.(.+)$/i;

/** The one type that kubectl would choose, or all those of a category. Empty if the cluster serves none. */
export function servedTypes({ kind, apiVersion }: TypeName, { resources }: Discovery): Resource[] {
  if (apiVersion !== undefined) {
    const version = apiVersion.slice(apiVersion.indexOf("/") + 1);
    return resources
      .filter((one) => one.group === groupOf(apiVersion) && one.kind.toLowerCase() === kind.toLowerCase())
      .map((one) => ({ ...one, version }));
  }
  const found = lookUp(kind, resources);
  const isCategory = found.every((one) => one.categories.includes(kind.toLowerCase()));
  if (found.length > 0) return isCategory ? found : found.slice(0, 1);
  // Discovery gives only the preferred version.
  const [, name, version, group] = VERSIONED.exec(kind) ?? [];
  return version ? lookUp(`${name}.${group}`, resources).map((one) => ({ ...one, version })) : [];
}

export function findTypes(type: TypeName, discovery: Discovery): Resource[] {
  const found = servedTypes(type, discovery);
  if (found.length === 0) throw unknownType(type, discovery);
  return found;
}

export function unknownType({ kind, apiVersion }: TypeName, discovery: Discovery): SpoorError {
  const { resources, staleGroups } = discovery;
  const names = resources.flatMap((one) => [one.plural, one.singular, ...one.shortNames, typeOf(one)]);
  const fallback =
    staleGroups.length > 0
      ? `It may be in ${staleGroups.join(" or ")}, whose server does not answer.`
      : "`kubectl api-resources` lists the kinds. Is its CRD installed?";
  if (apiVersion === undefined) {
    return new SpoorError("invalid", `the server doesn't have a resource type ${quoted(kind)}`, {
      hint: didYouMean(kind, names, fallback),
    });
  }
  const kinds = resources.filter((one) => one.group === groupOf(apiVersion)).map((one) => one.kind);
  return new SpoorError("invalid", `no matches for kind ${quoted(kind)} in version ${quoted(apiVersion)}`, {
    hint: didYouMean(kind, kinds, fallback),
  });
}

function lookUp(kind: string, resources: Resource[]): Resource[] {
  try {
    return resolveKind(kind, resources).filter((one) => resources.includes(one));
  } catch (error) {
    if (isKind(error, "invalid")) return [];
    throw error;
  }
}
