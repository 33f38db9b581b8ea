import { describeObject } from "@spoor/core/render/actor";
import { someOf } from "@spoor/core/render/some-of";
import type { ObjectRef } from "../entry.ts";

/** Why the comparison of one object does not settle whether it has drifted. */
export interface Caveat {
  object: Omit<ObjectRef, "cluster">;
  reason: "redacted" | "too large" | "not recorded" | "not imported";
  /** The cluster that it concerns, unless it concerns them all. */
  cluster?: string;
}

const WORDS: Record<Caveat["reason"], (objects: string, cluster?: string) => string> = {
  redacted: (objects) =>
    `redacted values were not compared, as each cluster has a fingerprint key of its own: ${objects}`,
  "too large": (objects, cluster) =>
    `${cluster}: not compared, as too large to be recorded whole: ${objects}`,
  "not recorded": (objects, cluster) =>
    `${cluster}: not compared, as the record does not cover that kind, namespace or time: ${objects}`,
  "not imported": (objects, cluster) =>
    `${cluster}: shown as missing, but perhaps only left out of the imported files: ${objects}`,
};

/** One warning for each reason in each cluster. */
export function describeCaveats(caveats: Caveat[]): string[] {
  const groups = new Map<string, Caveat[]>();
  for (const caveat of caveats) {
    const key = `${caveat.reason}/${caveat.cluster}`;
    if (!groups.get(key)?.push(caveat)) groups.set(key, [caveat]);
  }
  return [...groups.values()].map((alike) => {
    const { reason, cluster } = alike[0]!;
    return WORDS[reason](someOf(alike.map(({ object }) => describeObject(object))), cluster);
  });
}
