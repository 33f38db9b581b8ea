import type { ListedChange } from "@spoor/api/types";
import type { HistoryClient } from "@spoor/client/api-client";
import { SpoorError } from "@spoor/core/general/errors";
import type { FilterInput } from "@spoor/core/filter/filter";
import { plural } from "@spoor/core/general/plural";
import type { Command } from "commander";
import { addFilterOptions, ALL_FILTERS, filterOf } from "../history/filter-options.ts";
import { LogPrinter } from "../history/log-printer.ts";
import { Caveats, pagesOf } from "../history/pages.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { wholeNumber, withExamples } from "../options.ts";
import { note, warn } from "../output.ts";

interface LogOptions extends SourceOptions {
  patch?: boolean;
  follow?: boolean;
  limit?: number;
  all?: boolean;
}

const DEFAULT_LIMIT = 50;
const FOLLOW_LIMIT = 10;
const PAGE_SIZE = 1000;

export function define(command: Command): void {
  command
    .description("Shows what changed, latest first.")
    .option("-p, --patch", "show each change's diff")
    .option("-f, --follow", "show the last few, oldest first, and then each new one")
    .option(
      "--limit <count>",
      `0 for all (default: ${DEFAULT_LIMIT}, and ${FOLLOW_LIMIT} with -f)`,
      wholeNumber,
    )
    .option("--all", "fold neither status changes nor controllers' follow-on changes");
  addSourceOptions(command, { formats: ["text", "json", "csv"] });
  addFilterOptions(command, ALL_FILTERS);
  withExamples(
    command,
    "spoor log --since 30m --humans",
    "spoor log deploy/web -n shop -p",
    "spoor log --cluster 'prod-*' --path spec.replicas -f",
    "spoor log --actor alice --since 2026-12-01 --limit 0 -o csv > alice.csv",
  );
  command.action(() => log(command));
}

async function log(command: Command): Promise<void> {
  const options = command.opts<LogOptions>();
  const filter = filterOf(command, ALL_FILTERS);
  if (options.follow && filter.until)
    throw new SpoorError("invalid", "--follow never ends, so it takes no --until", {
      hint: "Leave one out.",
    });
  const history = await openHistory(command);
  const printer = new LogPrinter(filter, options);
  const hunks = options.patch && options.output !== "csv";

  const recent: ListedChange[] = [];
  const take = async (change: ListedChange): Promise<unknown> =>
    options.follow ? recent.push(change) : printer.add(change);
  const { position, caveats } = await readLatest(history, { ...filter, hunks }, options, printer, take);
  for (const change of recent.reverse()) await printer.add(change);
  await printer.flush();
  caveats.report(options);
  if (!options.follow) return;

  const onInterruption = (error?: Error): void =>
    error ? warn(`${error.message}; retrying`) : note("Connected again; nothing was missed.");
  for await (const change of history.stream({ ...filter, hunks, position }, { onInterruption }))
    await printer.add(change);
}

async function readLatest(
  history: HistoryClient,
  query: FilterInput & { hunks: boolean | undefined },
  options: LogOptions,
  printer: LogPrinter,
  take: (change: ListedChange) => Promise<unknown>,
): Promise<{ position: string | undefined; caveats: Caveats }> {
  const limit = (options.limit ?? (options.follow ? FOLLOW_LIMIT : DEFAULT_LIMIT)) || Infinity;
  const caveats = new Caveats();
  let position: string | undefined;
  let shown = 0;
  // Most of what is folded would be rendered in vain, so those logs fetch each diff that they show.
  const hunks = query.hunks && !printer.folds;
  const pageSize = (): number => Math.min(PAGE_SIZE, printer.folds ? 10 * limit : limit - shown + 1);

  pages: for await (const page of pagesOf((cursor) =>
    history.changes({ ...query, hunks, limit: pageSize(), cursor }),
  )) {
    position ??= page.position;
    caveats.add(options.follow ? { ...page, hint: undefined } : page);
    for (const change of page.items) {
      const isShown = printer.noiseOf(change) === undefined;
      if (isShown && ++shown > limit) break pages;
      await take(
        isShown && query.hunks && !hunks
          ? { ...change, hunks: (await history.change(change.id)).hunks }
          : change,
      );
    }
  }
  if (shown > limit && !options.follow)
    caveats.add({
      warnings: [
        `only the latest ${plural(limit, "change")} ${limit === 1 ? "is" : "are"} shown; --limit 0 shows all`,
      ],
    });
  return { position, caveats };
}
