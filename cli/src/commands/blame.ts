import type { Blame, BlameLine } from "@spoor/api/types";
import { SpoorError } from "@spoor/core/general/errors";
import { printable } from "@spoor/core/general/printable";
import type { Command } from "commander";
import { addFilterOptions, filterOf, OBJECT_FILTERS } from "../history/filter-options.ts";
import { formatActor, formatId } from "../history/format-change.ts";
import { Caveats } from "../history/pages.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { colors, formatTable, formatTime, note, print, printJson } from "../output.ts";

export function define(command: Command): void {
  command
    .description("Shows who last set each line of an object.")
    .option("--at <time>", "a time, or the id of a change (default: now)");
  addSourceOptions(command);
  addFilterOptions(command, OBJECT_FILTERS);
  withExamples(
    command,
    "spoor blame deploy/web -n shop",
    "spoor blame cm settings --cluster prod-eu --at 2d",
  );
  command.action(async () => {
    const options = command.opts<SourceOptions & { at?: string }>();
    const filter = filterOf(command, OBJECT_FILTERS);
    if (!filter.kind || !filter.name)
      throw new SpoorError("invalid", "name one object", { hint: "For example: spoor blame deploy/web" });
    const blame = await (await openHistory(command)).blame({ ...filter, at: options.at });
    if (options.output === "json") await printJson(blame);
    else await printBlame(blame);
    const caveats = new Caveats();
    caveats.add(blame);
    caveats.report(options);
  });
}

async function printBlame({ lines, changes, deleted }: Blame): Promise<void> {
  function originOf({ change: id, owner, untraced }: BlameLine): string[] {
    const change = id === undefined ? undefined : changes[id];
    if (change) return [formatId(change.id), formatActor(change), colors.dim(formatTime(change.time))];
    if (untraced) return [colors.dim("?"), "", ""];
    const time = owner?.time && !Number.isNaN(Date.parse(owner.time)) ? formatTime(owner.time) : "";
    return ["^", owner ? printable(`${owner.manager} (managedFields)`) : "", time].map((cell) =>
      colors.dim(cell),
    );
  }
  await print(
    formatTable(lines.map((line) => [...originOf(line), `${colors.dim("│")} ${printable(line.text)}`])),
  );
  if (lines.some(({ change, untraced }) => !change && !untraced))
    note(
      "^ is older than the history. managedFields gives the tool that owned it then, and that tool's last write to any field.",
    );
  if (lines.some(({ untraced }) => untraced))
    note("? has changed, but no recorded change can be named for it. Its field may be ignored.");
  if (deleted) note(`This is the object as it last was: it was deleted in ${deleted.id}.`);
}
