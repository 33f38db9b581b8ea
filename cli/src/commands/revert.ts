import { randomBytes } from "node:crypto";
import { createInterface } from "node:readline/promises";
import { SpoorError } from "@spoor/core/errors";
import { createIgnoreRules, withoutIgnored } from "@spoor/core/ignore";
import type { KubeObject } from "@spoor/core/object";
import { printable } from "@spoor/core/printable";
import { createRedactor } from "@spoor/core/redact";
import { diffHunks } from "@spoor/core/render/hunks";
import { Snapshot } from "@spoor/core/snapshot";
import type { Command } from "commander";
import { formatDiff, formatId, formatObject } from "../history/format-change.ts";
import { writeFor } from "../history/revert-steps.ts";
import { RevertTarget } from "../history/revert-target.ts";
import { addSourceOptions, openHistory, type SourceOptions } from "../history/source.ts";
import { withExamples } from "../options.ts";
import { note, print, printJson, warn } from "../output.ts";

interface RevertOptions extends SourceOptions {
  dryRun?: boolean;
  yes?: boolean;
  context?: string;
  kubeconfig?: string;
}

const ACTIONS = { update: "updates", create: "recreates", delete: "deletes" };

export function define(command: Command): void {
  command
    .description(
      "Undoes one change in the live cluster, with your own kubeconfig. It shows a server-side dry run, and asks first.",
    )
    .argument("<id>", "as `spoor log` prints it")
    .option("--dry-run", "only show what would happen")
    .option("-y, --yes", "do not ask")
    .option("--context <context>", "by default the one named like the cluster, or else the current one")
    .option("--kubeconfig <file>", "by default, where kubectl looks");
  addSourceOptions(command);
  withExamples(
    command,
    "spoor revert prod-eu:1042 --dry-run",
    "spoor revert prod-eu:1042 --context prod --yes",
  );
  command.action(revert);
}

async function revert(id: string, options: RevertOptions, command: Command): Promise<void> {
  const plan = await (await openHistory(command)).revertPlan(id.trim());
  if (plan.action === "none") throw new SpoorError("conflict", `cannot revert ${plan.id}: ${plan.refusal}`);
  const target = new RevertTarget(plan, options);
  const live = await target.read();
  await target.checkIdentity(live);
  const result = await target.write(writeFor(plan, live), { dryRun: true });

  const hunks = diffHunks(...shown(live, result));
  if (options.output === "json") await printJson({ ...plan, context: target.context, hunks });
  else
    await print(
      `Reverting ${formatId(plan.id)} ${ACTIONS[plan.action]} ${formatObject(plan)} in the context ${printable(target.context)}:\n${formatDiff(hunks)}`,
    );
  for (const warning of plan.warnings) warn(warning);
  if (options.strict && plan.warnings.length > 0)
    throw new SpoorError("conflict", "nothing was changed, because of --strict");
  if (options.dryRun) return note("A dry run: nothing was changed.");
  if (!options.yes && !(await confirm())) throw new SpoorError("conflict", "nothing was changed");

  // The question may have stood for minutes, so the checks are made again.
  await target.write(writeFor(plan, await target.read()), { dryRun: false });
  note("Reverted.");
}

/** These come from the live cluster, where a Secret's values are in the clear. */
function shown(...objects: [KubeObject | undefined, KubeObject | undefined]): typeof objects {
  const redactor = createRedactor({ key: randomBytes(32), cluster: "" });
  const ignore = createIgnoreRules([], { cluster: "" });
  return objects.map(
    (object) => object && withoutIgnored(redactor.redact(new Snapshot({ object }), object).object, ignore),
  ) as typeof objects;
}

async function confirm(): Promise<boolean> {
  if (!process.stdin.isTTY)
    throw new SpoorError("conflict", "nothing was changed, as there is no terminal to ask on", {
      hint: "Give --yes.",
    });
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Go ahead? [y/N] ").finally(() => terminal.close());
  return /^y(es)?$/i.test(answer.trim());
}
