import { ASSIGNED_BY_CLUSTER } from "@spoor/core/objects/clean";
import { diffObjects } from "@spoor/core/diff/diff";
import { equalJson } from "@spoor/core/general/equal";
import { FilterError } from "@spoor/core/filter/filter";
import { createIgnoreRules } from "@spoor/core/diff/ignore";
import { isJsonObject, type Json } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { parsePath, valueAt } from "@spoor/core/paths/path";
import type { ChangeRef, Entry, ObjectRef } from "./entry.ts";
import type { Fleet } from "./fleet.ts";
import { pageOfObjects, type Paging } from "./object-pages.ts";
import { type Fact, originsOf } from "./origins.ts";
import { type Reach, reachAt } from "./reach.ts";
import { compileSelector } from "./selector.ts";
import { momentOf, type ObjectQuery, stateAt } from "./state.ts";

export interface DriftQuery extends ObjectQuery, Paging {
  /** By default, now. */
  at?: string | undefined;
}

export interface DriftValue {
  cluster: string;
  /** Absent where the field is. */
  value?: Json;
  /** What made it so, unless that is older than the history. */
  change?: ChangeRef;
}

export interface Drift extends Omit<ObjectRef, "cluster"> {
  /** The clusters that have it, each with its creation, and those that do not, each with its deletion if it was ever there. */
  present: { cluster: string; change?: ChangeRef }[];
  missing: { cluster: string; change?: ChangeRef }[];
  differences: { path: string; values: DriftValue[] }[];
}

export interface DriftPage extends Reach {
  clusters: string[];
  /** Only the objects that differ. */
  items: Drift[];
  next: string | null;
}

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

/** One object's last row in each cluster. */
type Copies = (Entry | undefined)[];

/** How the same objects differ between clusters. */
export async function findDrift(fleet: Fleet, query: DriftQuery): Promise<DriftPage> {
  const filter = fleet.filter(query);
  const histories = fleet.matching(filter);
  if (histories.length < 2) {
    throw new FilterError("cluster", {
      message: "drift needs at least two clusters",
      hint: "Name each with --cluster; globs work.",
    });
  }
  const moment = await momentOf(fleet, "at", query.at);

  async function copiesOfAll(): Promise<[string, Copies][]> {
    const states: Map<string, Entry>[] = [];
    for (const history of histories)
      states.push(await stateAt(history, { ...filter, labels: undefined }, moment));
    return [...new Set(states.flatMap((state) => [...state.keys()]))]
      .sort()
      .map((identity): [string, Copies] => [identity, states.map((state) => state.get(identity))])
      .filter(([, entries]) => entries.some((entry) => entry && (filter.labels?.(entry.labels) ?? true)));
  }

  async function driftOf(entries: Copies): Promise<Drift | undefined> {
    const present = entries.filter((entry) => entry !== undefined);
    const objects = await Promise.all(present.map((entry) => entry.object()));
    // Pods and ReplicaSets have names of their own in each cluster, and their owner shows any real difference.
    if (!filter.isTimeline && objects.every(isControlled)) return undefined;
    const paths = [
      ...new Set(
        objects
          .slice(1)
          .flatMap((other) => diffObjects(objects[0]!, other, ALWAYS_DIFFERS).map(({ path }) => path)),
      ),
    ];
    if (paths.length === 0 && present.length === entries.length) return undefined;

    const { identity } = present[0]!;
    const { cluster: _, ...ref } = present[0]!.objectRef();
    const sides = await Promise.all(present.map((entry, i) => sideOf(entry, objects[i]!, paths)));
    const named = compileSelector({
      name: (name) => name === ref.name,
      type: (type) => type === "delete",
      until: moment.time,
    });
    const missing = histories
      .filter((_history, i) => !entries[i])
      .map(async (history) => {
        const deletions = await history.entries(await history.files(), named);
        return {
          cluster: history.cluster,
          change: deletions.findLast((entry) => entry.identity === identity)?.changeRef(),
        };
      });
    return {
      ...ref,
      present: sides.map(({ creation }) => creation),
      missing: await Promise.all(missing),
      differences: paths.map((path, i) => ({ path, values: sides.map(({ values }) => values[i]!) })),
    };
  }

  const page = await pageOfObjects(histories.slice(0, 1), query, copiesOfAll, driftOf);
  return {
    clusters: histories.map(({ cluster }) => cluster),
    ...page,
    ...(await reachAt(fleet, filter, moment.time)),
  };
}

async function sideOf(
  entry: Entry,
  object: KubeObject,
  paths: string[],
): Promise<{ creation: Drift["present"][number]; values: DriftValue[] }> {
  const { cluster } = entry.history;
  const exists: Fact = { path: ["kind"], isDeep: false, holdsIn: () => true };
  const facts = paths.map(parsePath).map((path): Fact => ({
    path,
    isDeep: true,
    holdsIn: (earlier) => equalJson(valueAt(earlier, path), valueAt(object, path)),
  }));
  const origins = await originsOf(entry, [exists, ...facts]);
  return {
    creation: { cluster, change: origins.get(exists)?.changeRef() },
    values: facts.map((fact) => ({
      cluster,
      value: valueAt(object, fact.path),
      change: origins.get(fact)?.changeRef(),
    })),
  };
}

function isControlled({ metadata: { ownerReferences } }: KubeObject): boolean {
  return (
    Array.isArray(ownerReferences) &&
    ownerReferences.some((owner) => isJsonObject(owner) && owner.controller === true)
  );
}
