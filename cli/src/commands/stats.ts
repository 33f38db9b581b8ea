import type { Grouping, Stats } from "@spoor/api/types";
import { plural } from "@spoor/core/general/plural";
import { printable } from "@spoor/core/general/printable";
import { type Command, Option } from "commander";
import { csvRow } from "../history/csv.ts";
import { addFilterOptions, ALL_FILTERS, filterOf } from "../history/filter-options.ts";
import { Caveats, pagesOf } from "../history/pages.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { colors, formatTable, formatTime, note, print, printJson, warn } from "../output.ts";

interface StatsOptions extends SourceOptions {
  by: Grouping;
  interval?: string;
}

type Count = NonNullable<Stats["groups"][Grouping]>[number];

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
  addSourceOptions(command, { formats: ["text", "json", "csv"] });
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
  if (interval && by !== "time") warn("--interval counts only with --by time");
  const history = await openHistory(command);
  const caveats = new Caveats();
  const totals = new Map<string, Count>();
  for await (const page of pagesOf((cursor) => history.stats({ ...query, cursor }))) {
    for (const one of page.groups[by] ?? []) {
      // A tool may call itself by a user's name.
      const id = `${Boolean(one.isTool)}/${one.key}`;
      totals.set(id, { ...one, count: one.count + (totals.get(id)?.count ?? 0) });
    }
    caveats.add(page);
  }
  const counts = [...totals.values()].sort(
    (a, b) => (by === "time" ? 0 : b.count - a.count) || (a.key < b.key ? -1 : 1),
  );
  if (output === "json") for (const count of counts) await printJson(count);
  else if (output === "csv")
    await print([[by, "count"], ...counts.map((one) => [nameOf(one), one.count])].map(csvRow).join(""));
  else await printBars(counts, by);
  caveats.report(options);
}

function nameOf({ key, isTool }: Count): string {
  return isTool ? `${key} (tool)` : key;
}

async function printBars(counts: Count[], by: Grouping): Promise<void> {
  const most = Math.max(...counts.map(({ count }) => count));
  const rows = counts.map((one) => [
    by === "time" ? formatTime(one.key) : printable(nameOf(one) || "(cluster-scoped)"),
    String(one.count).padStart(String(most).length),
    colors.cyan("█".repeat(Math.ceil((BAR_WIDTH * one.count) / most))),
  ]);
  await print(formatTable(rows));
  const total = counts.reduce((sum, { count }) => sum + count, 0);
  note(plural(total, "change"));
}
