import { messageOf, SpoorError } from "@spoor/core/general/errors";
import type { KubeObject } from "@spoor/core/objects/object";
import type { Goal } from "./goal.ts";
import type { Tally } from "./tally.ts";

/** A wait that ended unmet. The message has kubectl's line for each object, and under it the reason. */
export class WaitError extends SpoorError {
  /** The objects that did meet the condition. */
  readonly met: KubeObject[];

  constructor(kind: "unavailable" | "conflict", lines: string[], met: KubeObject[]) {
    super(kind, lines.join("\n"));
    this.met = met;
  }
}

export interface Ending {
  /** There was one look, and no waiting. */
  isInstant: boolean;
  isListed: boolean;
  /** Why the cluster could not be followed at the end, if it could not. */
  trouble: unknown;
}

export function unmetError(tally: Tally, goal: Goal, { isInstant, isListed, trouble }: Ending): WaitError {
  const unmet = tally.unmetInOrder();
  const headline = isInstant ? "condition not met" : "timed out waiting for the condition";
  const spansNamespaces = new Set(unmet.map(({ namespace }) => namespace)).size > 1;
  const lines = unmet.flatMap(({ object, namespace, reason }) => {
    const why = oneLine(reason);
    if (goal.wants("create") && reason === "it does not exist") return [headline, `  ${object}: ${why}`];
    const place = spansNamespaces && namespace ? `in ${namespace}: ` : "";
    return [`${headline} ${isInstant ? "for" : "on"} ${object}`, `  ${place}${why}`];
  });
  if (lines.length === 0) lines.push(headline);
  if (!isListed) lines.push("  the time ran out before the objects were listed");
  else if (tally.met + unmet.length < tally.needed) {
    const found = tally.met + unmet.length;
    const shortfall =
      found === 0 ? "no matching resources found" : `found ${found} of the ${tally.needed} needed`;
    const others = tally.passedOver > 0 ? `, apart from ${tally.passedOver} terminating or finished` : "";
    lines.push(`  ${shortfall}${others}`);
  }
  if (trouble) lines.push(`  this may be out of date: ${oneLine(messageOf(trouble))}`);
  return new WaitError("unavailable", lines, tally.objects());
}

export function failedError({ object, reason }: { object: string; reason: string }): WaitError {
  return new WaitError("conflict", [`${object} failed: ${oneLine(reason)}`], []);
}

/** A controller's message must not pass for a line about another object. */
function oneLine(text: string): string {
  return text.replaceAll(/[\r\n]+/g, " ");
}
