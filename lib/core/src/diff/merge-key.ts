/** There is no schema for most types, so what identifies a list's elements is read from the data. */
import type { Json } from "../general/json.ts";
import { labelOf, type PathStep } from "../paths/path.ts";

const MERGE_KEYS = [
  "name",
  "type",
  "mountPath",
  "containerPort",
  "port",
  "key",
  "ip",
  "uid",
  "id",
  "topologyKey",
];
// One volume may be mounted twice, so its name would identify a mount only by luck.
const MOUNT_KEYS = ["mountPath", ...MERGE_KEYS];

/** The first usual key that every element has, with a value that is unique in its list. */
export function mergeKeyOf(field: PathStep | undefined, ...lists: (readonly Json[])[]): string | undefined {
  const keys = field === "volumeMounts" ? MOUNT_KEYS : MERGE_KEYS;
  return keys.find((key) => lists.every((list) => identifies(key, list)));
}

function identifies(key: string, list: readonly Json[]): boolean {
  if (list.length > 0 && labelOf(list[0], key) === undefined) return false;
  if (list.length < 2) return true;
  const labels = new Set(list.map((element) => labelOf(element, key)));
  return labels.size === list.length && !labels.has(undefined);
}

const UNORDERED = new Set([
  "conditions",
  "containers",
  "ephemeralContainers",
  "finalizers",
  "imagePullSecrets",
  "ownerReferences",
  "ports",
  "taints",
  "tolerations",
  "volumeDevices",
  "volumeMounts",
  "volumes",
]);

/** Order counts unless it is known not to: a missed reorder of route rules is worse than a needless one. */
export function isUnordered(path: readonly PathStep[]): boolean {
  const field = path.at(-1);
  return path[0] === "status" || (typeof field === "string" && UNORDERED.has(field));
}
