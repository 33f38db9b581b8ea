import type { KubeObject } from "@spoor/core/objects/object";
import { type Path, valueAt } from "@spoor/core/paths/path";
import { describeActor } from "@spoor/core/render/actor";
import { formatDuration } from "@spoor/core/render/duration";
import type { ChangeRef, Entry } from "../entry.ts";
import { type Fact, originsOf } from "../origins.ts";
import type { Finding } from "./finding.ts";

const DELETION: Path = ["metadata", "deletionTimestamp"];

/** Gives a finding if this last row is of an object whose deletion is due, and held by finalizers. */
export async function stuckDeletionOf(latest: Entry, now: number): Promise<Finding | undefined> {
  if (!(await latest.objectBytes()).includes('"deletionTimestamp"')) return undefined;
  const object = await latest.object();
  const timestamp = valueAt(object, DELETION);
  // For a Pod, it is the end of the grace period.
  if (typeof timestamp !== "string" || !(Date.parse(timestamp) <= now)) return undefined;
  const lists: Path[] =
    object.kind === "Namespace"
      ? [
          ["metadata", "finalizers"],
          ["spec", "finalizers"],
        ]
      : [["metadata", "finalizers"]];
  const held = lists.flatMap((path) =>
    textsAt(object, path).map((name) => ({
      name,
      path,
      isDeep: true,
      holdsIn: (earlier: KubeObject) => textsAt(earlier, path).includes(name),
    })),
  );
  if (held.length === 0) return undefined;

  const asked: Fact = {
    path: DELETION,
    isDeep: false,
    holdsIn: (earlier) => valueAt(earlier, DELETION) !== undefined,
  };
  const origins = await originsOf(latest, [asked, ...held]);
  const request = origins.get(asked)?.changeRef();
  const finalizers = held.map((fact) => ({ name: fact.name, addedBy: origins.get(fact)?.changeRef() }));
  const by = (change: ChangeRef | undefined): string =>
    !change
      ? "before the recording began"
      : change.actor.grade === "unknown"
        ? "by an unknown writer"
        : `by ${describeActor(change.actor)}`;
  const waitsFor = finalizers.map(({ name, addedBy }) => `${name} (added ${by(addedBy)})`).join(", ");
  const proof = [...new Set(origins.values())].sort((a, b) => a.sequence - b.sequence);
  return {
    finding: "stuck",
    ...latest.objectRef(),
    time: request?.time ?? new Date(timestamp).toISOString(),
    summary: `Its deletion was asked for ${by(request)}, and has waited ${formatDuration(now - Date.parse(timestamp))} for ${waitsFor}.`,
    paths: [...new Set(held.map(({ path }) => `${path[0] as string}.finalizers`))],
    changes: proof.map((entry) => entry.changeRef()),
    finalizers,
  };
}

function textsAt(object: KubeObject, path: Path): string[] {
  const list = valueAt(object, path);
  return Array.isArray(list) ? list.filter((item) => typeof item === "string") : [];
}
