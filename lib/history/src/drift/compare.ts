/** Where the copies of one object differ, and where that cannot be told. */
import type { FieldChange } from "@spoor/core/changes/change";
import { type Counts, diffObjects } from "@spoor/core/diff/diff";
import { createIgnoreRules } from "@spoor/core/diff/ignore";
import { equalJson } from "@spoor/core/general/equal";
import { type Json, parseJson, stringifyJson } from "@spoor/core/general/json";
import { ASSIGNED_BY_CLUSTER } from "@spoor/core/objects/clean";
import type { KubeObject } from "@spoor/core/objects/object";
import { formatPath, type Path, parsePath, valueAt } from "@spoor/core/paths/path";
import { holdsFingerprint, withoutKeyIds } from "@spoor/core/redaction/fingerprint";
import { unorderedListAround, withSortedSets } from "./unordered.ts";

const ALWAYS_DIFFERS = createIgnoreRules(
  [
    ...ASSIGNED_BY_CLUSTER,
    { paths: ['spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]'] },
    { kind: "services", paths: ["spec.ports.nodePort"] },
    { kind: "pods", paths: ["spec.nodeName"] },
    {
      kind: "persistentvolumeclaims",
      paths: ["spec.volumeName", 'metadata.annotations["volume.kubernetes.io/selected-node"]'],
    },
    { kind: "configmaps", name: "kube-root-ca.crt", paths: ["data"] },
    { kind: "*.admissionregistration.k8s.io", paths: ["webhooks.clientConfig.caBundle"] },
  ],
  { cluster: "" },
);

export interface Comparison {
  differing: string[];
  /** Redacted under different keys, or only in some of the copies. They may or may not differ. */
  uncompared: string[];
}

export function compareCopies(copies: KubeObject[]): Comparison {
  const known = fieldsOf(copies, (before, after) => !isHiddenOnOneSide(before, after));
  // A diff passes over fingerprints of different keys. With the keys' ids made alike, it shows where they are.
  const texts = copies.map((copy) => stringifyJson(copy));
  const all = texts.some(holdsFingerprint)
    ? fieldsOf(texts.map((text) => parseJson(withoutKeyIds(text)) as KubeObject))
    : known;
  const knownPaths = pathsOf(known.flat());
  return {
    differing: [...apartFromOrder(known, copies), ...(isHeadlessInSome(copies) ? ["spec.clusterIP"] : [])],
    uncompared: [...pathsOf(all.flat())].filter((path) => !knownPaths.has(path)),
  };
}

/** Each cluster assigns its own IP to a Service, but to have none is the author's choice. */
function isHeadlessInSome(copies: KubeObject[]): boolean {
  const services = copies.filter(({ apiVersion, kind }) => apiVersion === "v1" && kind === "Service");
  return new Set(services.map((service) => valueAt(service, "spec.clusterIP") === "None")).size > 1;
}

/** The value to show and to trace at a path that `compareCopies` gave. A whole set is sorted. */
export function comparedValueAt(object: KubeObject, path: Path): Json | undefined {
  const list = unorderedListAround(object, path);
  return valueAt(list?.length === path.length ? withSortedSets(object) : object, path);
}

/** For each copy but the first, how it differs from the first. */
function fieldsOf([first, ...others]: KubeObject[], counts?: Counts): FieldChange[][] {
  return others.map((other) => diffObjects(first!, other, ALWAYS_DIFFERS, counts));
}

function pathsOf(fields: FieldChange[]): Set<string> {
  return new Set(fields.map(({ path }) => path));
}

function isHiddenOnOneSide(before: Json | undefined, after: Json | undefined): boolean {
  return (
    typeof before === "string" &&
    typeof after === "string" &&
    holdsFingerprint(before) !== holdsFingerprint(after)
  );
}

/** Drops what is only a matter of order. Where order and content both differ, the path is that of the whole list. */
function apartFromOrder(fields: FieldChange[][], copies: KubeObject[]): string[] {
  const listAround = ({ path }: FieldChange): string | undefined => {
    const list = unorderedListAround(copies[0]!, parsePath(path));
    return list && formatPath(list);
  };
  const paths = new Set<string>();
  const lists = new Set<string>();
  for (const field of fields.flat()) {
    const list = listAround(field);
    if (list === undefined) paths.add(field.path);
    else lists.add(list);
  }
  const [first, ...others] = lists.size > 0 ? copies.map(withSortedSets) : [];
  for (const list of lists) {
    const differs = others.map((other) => !equalJson(valueAt(first, list), valueAt(other, list)));
    if (!differs.includes(true)) continue;
    const inList = fields.map((ofCopy) => ofCopy.filter((field) => listAround(field) === list));
    const isSingleEdit = inList.every(({ length }, i) => length === Number(differs[i]));
    for (const path of isSingleEdit ? pathsOf(inList.flat()) : [list]) paths.add(path);
  }
  return [...paths];
}
