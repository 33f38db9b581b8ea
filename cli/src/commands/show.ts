import type { ChangeDetail } from "@spoor/api/types";
import { printable } from "@spoor/core/general/printable";
import { describeActor, gradeMeaning, VERBS } from "@spoor/core/render/actor";
import type { Command } from "commander";
import { formatDiff, formatId, formatObject } from "../history/format-change.ts";
import { describeCause, describeWrite } from "../history/format-evidence.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { colors, formatTable, formatTime, print, printJson } from "../output.ts";

export function define(command: Command): void {
  command
    .description("Shows one change: who made it, the evidence, and the diff.")
    .argument("<id>", "as `spoor log` prints it");
  addSourceOptions(command);
  withExamples(command, "spoor show prod-eu:1042", "spoor show prod-eu:1042 -o json");
  command.action(async (id: string, options: SourceOptions) => {
    const change = await (await openHistory(command)).change(id.trim());
    await (options.output === "json" ? printJson(change) : print(formatDetail(change)));
  });
}

function formatDetail(change: ChangeDetail): string {
  const { actor, requestedBy, notBefore, type } = change;
  const rows: [string, string | undefined | false][] = [
    ["Cluster", change.cluster],
    [
      "Time",
      formatTime(change.time) + (notBefore ? `, or earlier, but not before ${formatTime(notBefore)}` : ""),
    ],
    ["Requested by", requestedBy && describeActor(requestedBy)],
    ["Actor", type !== "baseline" && describeActor(actor)],
    ["Grade", type !== "baseline" && `${actor.grade}: ${gradeMeaning(actor)}`],
    ["Tool", actor.grade !== "manager" && actor.manager],
    ["Cause", change.causedBy && describeCause(change.causedBy)],
    ["Groups", actor.groups?.join(", ")],
    ...change.evidence.flatMap((one): [string, string][] => [
      ["Evidence", `${describeWrite(one)}, at ${formatTime(one.time)}`],
      ["Rule", `${one.rule}: ${one.reason}`],
    ]),
    ["Inferred", change.inferred && "found by comparing two states, so it may hold several people's edits"],
    [
      "Revision",
      `${change.apiVersion}, uid ${change.uid || "unknown"}, version ${change.resourceVersion || "unknown"}`,
    ],
  ];
  const table = formatTable(
    rows.flatMap(([label, text]) => (text ? [[colors.dim(`${label}:`), printable(text)]] : [])),
  );
  return `${formatId(change.id)} ${VERBS[type]} ${formatObject(change)}\n${table}\n${formatDiff(change.hunks)}`;
}
