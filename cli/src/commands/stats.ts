import type { Grouping } from "@spoor/api/types";
import { printable } from "@spoor/core/printable";
import { type Command, Option } from "commander";
import { csvRow } from "../history/csv.ts";
import { addFilterOptions, ALL_FILTERS, filterOf } from "../history/filter-options.ts";
import { Caveats, pagesOf } from "../history/pages.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { colors, formatTable, formatTime, note, plural, print, printJson } from "../output.ts";

interface StatsOptions extends SourceOptions {
  by: Grouping;
  interval?: string;
}

const BAR_WIDTH = 30;

export function define(command: Command): void {
  command
    .description("Counts changes.")
    .addOption(
      new Option("--by <what>", "what to count by")
        .choices(["actor", "kind", "cluster", "namespace", "type", "time"])
        .default("actor"),
    )
    .option("--interval <duration>", "with --by time, the width of a bucket, counted from midnight UTC");
  addSourceOptions(command, ["text", "json", "csv"]);
  addFilterOptions(command, ALL_FILTERS);
  withExamples(
    command,
    "spoor stats --since 7d --humans",
    "spoor stats --by kind --cluster prod-eu",
    "spoor stats --by time --interval 1h --since 1d",
  );
  command.action(() => stats(command));
}

async function stats(command: Command): Promise<void> {
  const options = command.opts<StatsOptions>();
  const { by, interval, output } = options;
  const query = { ...filterOf(command, ALL_FILTERS), by, interval };
  const history = await openHistory(command);
  const caveats = new Caveats();
  const totals = new Map<string, number>();
  for await (const page of pagesOf((cursor) => history.stats({ ...query, cursor }))) {
    for (const { key, count } of page.groups[by] ?? []) totals.set(key, (totals.get(key) ?? 0) + count);
    caveats.add(page);
  }
  const counts = [...totals].sort(([a, m], [b, n]) => (by === "time" ? 0 : n - m) || (a < b ? -1 : 1));

  if (output === "json") for (const [key, count] of counts) await printJson({ key, count });
  else if (output === "csv") await print([[by, "count"], ...counts].map(csvRow).join(""));
  else {
    const most = Math.max(...totals.values());
    const label = (key: string): string =>
      by === "time" ? formatTime(key) : printable(key || "(cluster-scoped)");
    const bar = (count: number): string => colors.cyan("█".repeat(Math.ceil((BAR_WIDTH * count) / most)));
    await print(
      formatTable(
        counts.map(([key, count]) => [label(key), String(count).padStart(String(most).length), bar(count)]),
      ),
    );
    note(
      plural(
        counts.reduce((sum, [, count]) => sum + count, 0),
        "change",
      ),
    );
  }
  caveats.report(options);
}
