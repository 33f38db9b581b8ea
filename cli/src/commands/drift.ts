import type { ChangeRef, Drift, DriftPage } from "@spoor/api/types";
import { canonicalJson } from "@spoor/core/general/equal";
import type { Json } from "@spoor/core/general/json";
import { contrast } from "@spoor/core/render/contrast";
import { printable } from "@spoor/core/general/printable";
import { driftVerdict } from "@spoor/core/render/drift-verdict";
import type { Command } from "commander";
import { addFilterOptions, filterOf, OBJECT_FILTERS } from "../history/filter-options.ts";
import { formatObject, formatRef } from "../history/format-change.ts";
import { printPages } from "../history/pages.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { colors, formatTable, note, print, printJson } from "../output.ts";

const MAX_VALUE_LENGTH = 56;

export function define(command: Command): void {
  command
    .description(
      "Shows how the same objects differ between clusters, and who made it so. What always differs is left out.",
    )
    .option("--at <time>", "compare them as they were then");
  addSourceOptions(command);
  addFilterOptions(command, OBJECT_FILTERS);
  withExamples(
    command,
    "spoor drift deploy/web -n shop --cluster prod-eu --cluster prod-us",
    "spoor drift cm -n shop --cluster 'prod-*'",
  );
  command.action(async () => {
    const options = command.opts<SourceOptions & { at?: string }>();
    const query = { ...filterOf(command, OBJECT_FILTERS), at: options.at };
    const history = await openHistory(command);
    const printItem = options.output === "json" ? printJson : (drift: Drift) => print(formatDrift(drift));
    const counts: Pick<DriftPage, "compared" | "uncompared">[] = [];
    async function read(cursor: string | undefined): Promise<DriftPage> {
      const page = await history.drift({ ...query, cursor });
      counts.push({ compared: page.compared, uncompared: page.uncompared });
      return page;
    }
    if ((await printPages(options, read, printItem)) > 0) return;
    const { title, detail = "" } = driftVerdict(counts);
    note(`${title}. ${detail}`.trim());
  });
}

function formatDrift(drift: Drift): string {
  const { present, missing, differences, unrecorded = [], uncomparedPaths = [] } = drift;
  const row = (
    cluster: string,
    text: string,
    change: ChangeRef | undefined,
    otherwise = "since before the history",
  ): string[] => [`    ${printable(cluster)}`, text, change ? formatRef(change) : colors.dim(otherwise)];
  const sections = differences.map(({ path, values }) => {
    const texts = shortened(values.map(({ value }) => value));
    return `  ${printable(path)}\n${formatTable(values.map(({ cluster, change }, i) => row(cluster, texts[i]!, change)))}`;
  });
  for (const path of uncomparedPaths)
    sections.push(`  ${printable(path)}\n    ${colors.dim("redacted, and not compared")}\n`);
  if (missing.length + unrecorded.length > 0) {
    const rows = [
      ...present.map(({ cluster, change }) => row(cluster, colors.green("exists"), change)),
      ...missing.map(({ cluster, change }) => row(cluster, colors.red("missing"), change, "never seen")),
      ...unrecorded.map((cluster) => row(cluster, colors.dim("unknown"), undefined, "not recorded")),
    ];
    sections.unshift(formatTable(rows));
  }
  return `${formatObject(drift)}\n${sections.join("")}\n`;
}

function shortened(values: (Json | undefined)[]): string[] {
  const texts = values.filter((value) => value !== undefined).map(canonicalJson);
  const lines = contrast(texts, MAX_VALUE_LENGTH);
  return values.map((value) => (value === undefined ? colors.dim("(absent)") : lines.shift()!));
}
