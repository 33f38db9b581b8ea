import { globsMatcher, termsMatcher } from "@spoor/core/general/glob";
import { kindMatcher, type TypeMeta } from "@spoor/core/objects/kinds";
import type { Resource } from "@spoor/core/objects/resource";

/** What one reader may see. An absent list allows all. */
export interface AccessLimits {
  clusters?: string[] | undefined;
  namespaces?: string[] | undefined;
  kinds?: string[] | undefined;
}

/** The limits as tests. Only `ClusterHistory` applies them, and every row and gap passes through it. */
export interface Access {
  namespace?: ((namespace: string) => boolean) | undefined;
  kind?: ((type: TypeMeta) => boolean) | undefined;
}

export function accessOf({ namespaces, kinds }: AccessLimits, resources: Resource[]): Access {
  const isListed = namespaces && limitedTo(namespaces, globsMatcher(namespaces));
  return {
    // Not even `*` covers a cluster-scoped object.
    namespace: isListed && ((namespace) => namespace !== "" && isListed(namespace)),
    kind:
      kinds &&
      limitedTo(
        kinds,
        termsMatcher(kinds, (kind) => kindMatcher(kind, resources)),
      ),
  };
}

export function clusterAccessOf({ clusters }: AccessLimits): (cluster: string) => boolean {
  return clusters ? limitedTo(clusters, globsMatcher(clusters)) : () => true;
}

/** An empty filter passes everything, but an empty list of rights grants nothing. */
function limitedTo<T>(terms: string[], test: (value: T) => boolean): (value: T) => boolean {
  return terms.length > 0 ? test : () => false;
}
