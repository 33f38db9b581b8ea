/** What an object itself says about the work that its controller has left to do. */
import { at, listAt } from "@spoor/core/evidence/parts";
import type { KubeObject } from "@spoor/core/objects/object";

export interface Progress {
  /** Its controller has reason to make or edit what it owns. */
  grows: boolean;
  /** Its controller has reason to delete some of that. */
  sheds: boolean;
  /** It is a Pod or a workload, and has all that it wants. */
  isSettled: boolean;
}

/** `isNew` says that its spec has just changed, so that its status is out of date. */
export function progressOf(object: KubeObject, isNew: boolean): Progress {
  const count = (...keys: string[]): number => Number(at(object, ...keys) ?? 0);
  const status = (field: string): number => count("status", field);
  const wanted = count("spec", "replicas");
  const isStale = isNew || status("observedGeneration") < count("metadata", "generation");
  const rolling = (total: number, ...others: number[]): Progress => {
    const isSettled = !isStale && others.every((other) => other === total);
    return { grows: !isSettled, sheds: !isSettled, isSettled };
  };
  if (object.kind === "Pod") {
    const isReady = listAt(object, "status", "conditions").some(
      (one) => at(one, "type") === "Ready" && at(one, "status") === "True",
    );
    return { grows: false, sheds: false, isSettled: isReady };
  }
  switch (object.apiVersion === "apps/v1" && object.kind) {
    case "ReplicaSet": {
      const actual = status("replicas");
      const isSettled = !isStale && actual === wanted && status("availableReplicas") === wanted;
      return { grows: actual < wanted, sheds: actual > wanted, isSettled };
    }
    case "Deployment":
    case "StatefulSet":
      return rolling(wanted, ...["replicas", "updatedReplicas", "availableReplicas"].map(status));
    case "DaemonSet":
      return rolling(
        status("desiredNumberScheduled"),
        ...["updatedNumberScheduled", "numberAvailable"].map(status),
      );
    default:
      return { grows: true, sheds: false, isSettled: false };
  }
}

/** What one object is in the middle of. It is only a cache: `Causes` reads it from the object's last row. */
export interface Trail extends Progress {
  uid: string;
  /** The sequence of the change that began it all. */
  origin: number;
  until: number;
  /** The origin is another object's change. */
  isCaused: boolean;
  /** It is being deleted, or is gone. */
  isEnding: boolean;
}
