import type { Finding } from "@spoor/api/types";
import type { FilterInput } from "@spoor/core/filter/filter";
import { printable } from "@spoor/core/general/printable";
import type { Command } from "commander";
import { addFilterOptions, filterOf, OBJECT_FILTERS } from "../history/filter-options.ts";
import { formatObject, formatRef } from "../history/format-change.ts";
import { printPages } from "../history/pages.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { colors, note, print, printJson } from "../output.ts";

const FILTERS: (keyof FilterInput)[] = [...OBJECT_FILTERS, "actor", "path", "since", "until"];
const TITLES: Record<Finding["finding"], string> = {
  fight: "Fight",
  undone: "Undone edit",
  stuck: "Stuck deletion",
};

export function define(command: Command): void {
  command.description(
    "Finds writers that fight over a field, edits that were undone, and deletions that are stuck.",
  );
  addSourceOptions(command);
  addFilterOptions(command, FILTERS);
  withExamples(command, "spoor explain deploy/web -n shop", "spoor explain --cluster prod-eu --since 1d");
  command.action(async () => {
    const options = command.opts<SourceOptions>();
    const filter = filterOf(command, FILTERS);
    const history = await openHistory(command);
    const printItem =
      options.output === "json" ? printJson : (finding: Finding) => print(formatFinding(finding));
    const count = await printPages(options, (cursor) => history.explain({ ...filter, cursor }), printItem);
    if (count === 0) note("No fight, undone edit or stuck deletion.");
  });
}

function formatFinding(finding: Finding): string {
  const { summary, paths, changes, cluster } = finding;
  const lines = [
    `${colors.red(TITLES[finding.finding])}: ${formatObject(finding)} in ${printable(cluster)}`,
    `  ${printable(summary)}`,
    ...(paths.length > 1 ? [`  Fields: ${printable(paths.join(", "))}`] : []),
    ...changes.map((change) => `    ${formatRef(change)}`),
  ];
  return `${lines.join("\n")}\n\n`;
}
