import type { PastObject } from "@spoor/api/types";
import { SpoorError } from "@spoor/core/general/errors";
import { holdsFingerprint } from "@spoor/core/redaction/fingerprint";
import { listOf } from "@spoor/core/general/glob";
import { printable } from "@spoor/core/general/printable";
import { toYaml } from "@spoor/core/render/yaml";
import type { Command } from "commander";
import { addFilterOptions, filterOf, OBJECT_FILTERS } from "../history/filter-options.ts";
import { formatObject, formatRef } from "../history/format-change.ts";
import { printPages } from "../history/pages.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { colors, formatTable, formatTime, print, printJson, warn } from "../output.ts";

interface GetOptions extends SourceOptions {
  at?: string;
  clean?: boolean;
}

export function define(command: Command): void {
  command
    .description("Prints objects as they were, those deleted since included.")
    .option("--at <time>", "a time, that instant included, or the id of a change (default: now)")
    .option("--clean", "leave out what the cluster fills in, so that `kubectl apply` accepts it");
  addSourceOptions(command, { formats: ["yaml", "json", "table"] });
  addFilterOptions(command, OBJECT_FILTERS);
  withExamples(
    command,
    "spoor get deploy/web -n shop --at 2h",
    "spoor get all -n shop --at '2026-12-25 14:00' -o table",
    "spoor get cm/settings -n shop --at yesterday --clean | kubectl apply -f -",
  );
  command.action(() => get(command));
}

async function get(command: Command): Promise<void> {
  const options = command.opts<GetOptions>();
  const filter = filterOf(command, OBJECT_FILTERS);
  if (!(filter.kind ?? filter.namespace ?? filter.name ?? filter.labels))
    throw new SpoorError("invalid", "name a kind, an object or a namespace", {
      hint: "For example: spoor get deploy/web --at 2h",
    });
  const history = await openHistory(command);
  const rows: string[][] = [];
  const clusters = new Set<string>();

  async function printObject({ cluster, object, change }: PastObject, index: number): Promise<void> {
    clusters.add(cluster);
    if (options.output === "json") return printJson(object);
    if (options.output === "table")
      return void rows.push([formatObject({ kind: object.kind, ...object.metadata }), formatRef(change)]);
    const yaml = toYaml(object);
    if (options.clean && holdsFingerprint(yaml))
      warn(
        `${object.kind} ${object.metadata.name} has redacted values, which Spoor does not have; fill them in first`,
      );
    const origin = colors.dim(printable(`# ${change.id}, ${formatTime(change.time)}`));
    return print(`${index > 0 ? "---\n" : ""}${origin}\n${yaml}`);
  }

  const { at, clean } = options;
  const count = await printPages(
    options,
    (cursor) => history.objects({ ...filter, at, clean, cursor }),
    printObject,
  );
  if (rows.length > 0)
    await print(formatTable([["OBJECT", "LAST CHANGE"].map((title) => colors.dim(title)), ...rows]));
  if (clean && clusters.size > 1)
    warn(`these objects are from ${clusters.size} clusters; name one with --cluster before you apply them`);
  if (count === 0 && listOf(filter.name).length > 0)
    throw new SpoorError("not-found", `no such object ${at ? "existed then" : "exists"}`);
}
