import { contestableFields, DisputeDetector, type Write } from "@spoor/core/disputes/detector";
import type { Json } from "@spoor/core/general/json";
import { keyOf } from "@spoor/core/changes/key-range";
import { actorName, describeObject } from "@spoor/core/render/actor";
import type { LiveChange } from "./live-change.ts";
import type { Notice } from "./notice.ts";

// These bound the memory. The field that was written longest ago is forgotten first, so a fight's fields stay.
const MAX_FIELDS = 10_000;
const MAX_FIELDS_OF_A_CHANGE = 50;

/** Reads one cluster's changes in order, and says what is wrong that no single diff shows. */
export function createFinder(): (change: LiveChange) => Notice[] {
  const detectors = new Map<string, DisputeDetector<Write>>();

  function detectorOf(change: LiveChange, path: string): DisputeDetector<Write> {
    const key = `${change.kind} ${keyOf(change)} ${change.uid} ${path}`;
    const detector = detectors.get(key) ?? new DisputeDetector();
    detectors.delete(key);
    detectors.set(key, detector);
    if (detectors.size > MAX_FIELDS) detectors.delete(detectors.keys().next().value!);
    return detector;
  }

  /** Each fight is told once, by the change that makes it one. */
  function fightsIn(change: LiveChange): Notice[] {
    const write = { actor: change.actor, time: Date.parse(change.time) };
    const pathsByRival = new Map<string, string[]>();
    for (const field of contestableFields(change.fields).slice(0, MAX_FIELDS_OF_A_CHANGE)) {
      const detector = detectorOf(change, field.path);
      const wasFight = detector.current?.kind === "fight";
      detector.add(write, field);
      const dispute = detector.current;
      if (wasFight || dispute?.kind !== "fight") continue;
      const rival = actorName(dispute.proof.at(-2)!.actor);
      pathsByRival.set(rival, [...(pathsByRival.get(rival) ?? []), field.path]);
    }
    return [...pathsByRival].map(([rival, paths]) => ({
      type: "fight",
      message: `${actorName(change.actor)} and ${rival} are fighting over ${describeObject(change)}: they flip ${paths.join(", ")} back and forth`,
    }));
  }

  return (change) => [...fightsIn(change), ...heldDeletion(change)];
}

function heldDeletion(change: LiveChange): Notice[] {
  const holders = holdersOf(change.object);
  if (change.type === "delete" || !holders || holders === holdersOf(change.before)) return [];
  return [
    {
      type: "finalizers",
      message: `the deletion of ${describeObject(change)} is held by finalizers: ${holders}`,
    },
  ];
}

function holdersOf(object: LiveChange["before"]): string {
  if (!object?.metadata.deletionTimestamp) return "";
  const ofNamespace = object.kind === "Namespace" ? (object.spec as { finalizers?: Json })?.finalizers : [];
  const names = [object.metadata.finalizers, ofNamespace].flat();
  return names.filter((name) => typeof name === "string").join(", ");
}
