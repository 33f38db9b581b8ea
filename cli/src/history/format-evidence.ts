import type { ChangeDetail, ClusterCoverage } from "@spoor/api/types";
import { printable } from "@spoor/core/general/printable";
import { describeActor, leadActor, VERBS } from "@spoor/core/render/actor";
import { colors, formatTime } from "../output.ts";

type Write = ClusterCoverage["writesInGaps"][number];

/** `after alice deleted Deployment web (prod:41)`. */
export function describeCause(cause: NonNullable<ChangeDetail["causedBy"]>): string {
  const actor = leadActor(cause);
  const who = actor.grade === "unknown" ? "someone" : describeActor(actor);
  const verb = cause.isDeletion ? VERBS.delete : VERBS[cause.type];
  return `after ${who} ${verb} ${cause.kind} ${cause.name} (${cause.id})`;
}

export function describeWrite(write: Write): string {
  const { source, user, as, session, verb, subresource, sourceAddress, userAgent, auditId } = write;
  const parts = [
    `${source}: ${verb}${subresource ? ` ${subresource}` : ""} by ${user}${as ? ` as ${as}` : ""}`,
    session && `session ${session}`,
    sourceAddress && `from ${sourceAddress}`,
    userAgent && `with ${userAgent}`,
    auditId && `audit ID ${auditId}`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function sourceRows({ evidence }: ClusterCoverage): string[][] {
  return evidence.map(({ source, state, lastAt }) => [
    `  ${state === "silent" ? colors.red(state) : state}`,
    `${printable(source)} evidence`,
    lastAt ? `last at ${formatTime(lastAt)}` : "",
  ]);
}

const WRITES_SHOWN = 10;

export function formatWritesInGaps({ writesInGaps }: ClusterCoverage, all: boolean | undefined): string {
  if (writesInGaps.length === 0) return "";
  const shown = all ? writesInGaps : writesInGaps.slice(0, WRITES_SHOWN);
  const lines = shown.map(({ time, user, verb, type, namespace, name = "*" }) => {
    const object = `${type} ${namespace ? `${namespace}/` : ""}${name}`;
    return `    ${colors.dim(formatTime(time))} ${printable(`${user} ${verb} ${object}`)}\n`;
  });
  const rest = writesInGaps.length - shown.length;
  return `  Evidence shows these writes inside gaps:\n${lines.join("")}${rest > 0 ? `    and ${rest} more; --all lists them\n` : ""}`;
}
