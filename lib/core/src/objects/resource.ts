/** A type of object, as discovery describes it. */
export interface Resource {
  /** Empty for the core group. */
  group: string;
  version: string;
  /** The name in URLs, such as `deployments`. */
  plural: string;
  singular: string;
  kind: string;
  namespaced: boolean;
  shortNames: string[];
  categories: string[];
}

/** A type's name, without a version, as kubectl writes it: `deployments.apps`, `pods`. */
export function typeOf({ group, plural }: Pick<Resource, "group" | "plural">): string {
  return group ? `${plural}.${group}` : plural;
}

export function apiVersionOf({ group, version }: Pick<Resource, "group" | "version">): string {
  return group ? `${group}/${version}` : version;
}
