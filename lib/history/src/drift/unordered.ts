/**
 * Lists whose order means nothing, and which servers and tools build in an order of their own. Within one cluster a
 * reorder is still somebody's edit, so only drift overlooks it.
 */
import { canonicalJson } from "@spoor/core/general/equal";
import type { Json } from "@spoor/core/general/json";
import { groupOf, type KubeObject } from "@spoor/core/objects/object";
import type { Path } from "@spoor/core/paths/path";
import { mapChildren } from "@spoor/core/paths/path-pattern";

const IN_ANY_KIND = ["matchExpressions", "accessModes", "topologySpreadConstraints"];

/** By API group, or by group and kind. Any list inside one of these has no order either. */
const BY_TYPE = new Map([
  ["/ResourceQuota", ["scopes"]],
  ["autoscaling", ["metrics", "policies"]],
  ["rbac.authorization.k8s.io", ["rules", "subjects", "clusterRoleSelectors"]],
  ["admissionregistration.k8s.io", ["rules", "resourceRules", "excludeResourceRules"]],
  ["networking.k8s.io/NetworkPolicy", ["ingress", "egress", "policyTypes"]],
]);

function unorderedFieldsOf({ apiVersion, kind }: KubeObject): string[] {
  const group = groupOf(apiVersion);
  return [...IN_ANY_KIND, ...(BY_TYPE.get(group) ?? BY_TYPE.get(`${group}/${kind}`) ?? [])];
}

/** The outermost such list that the path leads to or into. */
export function unorderedListAround(object: KubeObject, path: Path): Path | undefined {
  const fields = unorderedFieldsOf(object);
  const depth = path.findIndex((step) => typeof step === "string" && fields.includes(step));
  return depth < 0 ? undefined : path.slice(0, depth + 1);
}

/** The object with all such lists sorted, so that equal sets are equal values. */
export function withSortedSets(object: KubeObject): KubeObject {
  const fields = unorderedFieldsOf(object);
  function sorted(value: Json, isInSet: boolean): Json {
    const result = mapChildren(value, (child, step) =>
      sorted(child, isInSet || fields.includes(String(step))),
    );
    if (!isInSet || !Array.isArray(result)) return result;
    return result
      .map((element) => ({ element, text: canonicalJson(element) }))
      .sort((a, b) => Number(a.text > b.text) - Number(a.text < b.text))
      .map(({ element }) => element);
  }
  return sorted(object, false) as KubeObject;
}
