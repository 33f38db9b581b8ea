import type { ClusterCoverage, ScopeCoverage } from "@spoor/api/types";
import type { Gap } from "@spoor/core/changes/change";
import type { FilterInput } from "@spoor/core/filter/filter";
import { plural } from "@spoor/core/general/plural";
import { printable } from "@spoor/core/general/printable";
import type { Command } from "commander";
import { addFilterOptions, filterOf } from "../history/filter-options.ts";
import { formatWritesInGaps, sourceRows } from "../history/format-evidence.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { colors, formatTable, formatTime, note, print, printJson, warn } from "../output.ts";

const FILTERS: (keyof FilterInput)[] = ["cluster", "namespace", "kind", "since", "until"];

export function define(command: Command): void {
  command
    .description("Shows what was watched, when, and what was forbidden, failing or silent.")
    .option("--all", "list every type and every gap");
  addSourceOptions(command);
  addFilterOptions(command, FILTERS);
  withExamples(command, "spoor coverage", "spoor coverage secrets --cluster prod-eu --since 30d --strict");
  command.action(async () => {
    const options = command.opts<SourceOptions & { all?: boolean }>();
    const { clusters, gaps, warnings } = await (
      await openHistory(command)
    ).coverage(filterOf(command, FILTERS));
    for (const cluster of clusters) {
      const own = gaps.filter((gap) => gap.cluster === cluster.cluster);
      await (options.output === "json"
        ? printJson({ ...cluster, gaps: own })
        : print(formatCluster(cluster, own, options.all)));
    }
    if (clusters.length === 0) note("Nothing has been recorded yet.");
    // The gaps are the answer here, so they are not said twice.
    for (const warning of warnings) if (options.strict || !/: (a gap|gaps) in /.test(warning)) warn(warning);
    if (options.strict && warnings.length > 0) process.exitCode = 1;
  });
}

function formatCluster(coverage: ClusterCoverage, gaps: Gap[], all: boolean | undefined): string {
  const { cluster, state, from, asOf, scopes, sharesName } = coverage;
  const paint = state === "silent" ? colors.red : colors.green;
  const lines = [
    `${colors.bold(printable(cluster))}  ${paint(state)}  ${formatTime(from)} to ${formatTime(asOf)}\n`,
  ];
  if (sharesName) lines.push(colors.red("  Two clusters are sending under this name.\n"));
  const scopeRows = grouped(scopes, all, (scope) => scope.state).map((alike) => {
    const { state: scopeState, message } = alike[0]!;
    const since = alike.flatMap((scope) => scope.since ?? []).sort()[0];
    return [
      `  ${printable(scopeState)}`,
      namesOf(alike),
      since ? `since ${formatTime(since)}` : "",
      colors.dim(printable(message ?? "")),
    ];
  });
  // One outage ends for every type within about a minute.
  const gapRows = grouped(gaps, all, (gap) => gap.reason + gap.to?.slice(0, 16)).map((alike) => {
    const [start, end] = [
      alike.map((gap) => gap.from).sort()[0]!,
      alike
        .flatMap((gap) => gap.to ?? [])
        .sort()
        .at(-1),
    ];
    return [
      `  ${colors.yellow("gap")}`,
      namesOf(alike),
      `${formatTime(start)} to ${end ? formatTime(end) : "now"}`,
      printable(alike[0]!.reason),
    ];
  });
  return `${lines.join("")}${formatTable([...scopeRows, ...sourceRows(coverage), ...gapRows])}${formatWritesInGaps(coverage, all)}\n`;
}

function grouped<T>(items: T[], all: boolean | undefined, keyOf: (item: T) => string): T[][] {
  const groups = new Map<unknown, T[]>();
  for (const item of items)
    if (!groups.get(all ? item : keyOf(item))?.push(item)) groups.set(all ? item : keyOf(item), [item]);
  return [...groups.values()];
}

function namesOf(scopes: Pick<ScopeCoverage, "type" | "namespace">[]): string {
  const names = [
    ...new Set(scopes.map(({ type, namespace }) => (namespace ? `${type} in ${namespace}` : type))),
  ];
  const noun = scopes.some(({ namespace }) => namespace) ? "scope" : "type";
  return printable(names.length > 3 ? plural(names.length, noun) : names.join(", "));
}
