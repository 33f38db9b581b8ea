import type { NetDifference } from "@spoor/api/types";
import { printable } from "@spoor/core/general/printable";
import type { Command } from "commander";
import { addFilterOptions, filterOf, OBJECT_FILTERS } from "../history/filter-options.ts";
import { formatDiff, formatId, formatObject } from "../history/format-change.ts";
import { printPages } from "../history/pages.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { colors, note, print, printJson } from "../output.ts";

const OUTCOMES: Record<NetDifference["type"], string> = {
  create: colors.green("created"),
  update: "changed",
  delete: colors.red("deleted"),
  recreate: colors.magenta("deleted and created again"),
};

export function define(command: Command): void {
  command
    .description(
      "Shows the net difference between two times. What was changed and changed back does not show.",
    )
    .requiredOption("--since <time>", "a time, or the id of a change")
    .option("--until <time>", "likewise (default: now)");
  addSourceOptions(command);
  addFilterOptions(command, OBJECT_FILTERS);
  withExamples(
    command,
    "spoor diff deploy/web -n shop --since 2h",
    "spoor diff -n shop --since 2026-12-24 --until 2026-12-24",
  );
  command.action(async () => {
    const options = command.opts<SourceOptions & { since: string; until?: string }>();
    const query = { ...filterOf(command, OBJECT_FILTERS), since: options.since, until: options.until };
    const history = await openHistory(command);
    const printItem =
      options.output === "json" ? printJson : (item: NetDifference) => print(formatDifference(item));
    if ((await printPages(options, (cursor) => history.diff({ ...query, cursor }), printItem)) === 0)
      note("No differences.");
  });
}

function formatDifference(difference: NetDifference): string {
  const { cluster, type, from, to, hunks } = difference;
  const ends = [from, to].map((end) => (end ? formatId(end.id) : colors.dim("(none)"))).join(" → ");
  return `${formatObject(difference)} in ${printable(cluster)} ${OUTCOMES[type]}: ${ends}\n${formatDiff(hunks)}\n`;
}
