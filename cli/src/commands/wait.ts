import { SpoorError } from "@spoor/core/general/errors";
import type { KubeObject } from "@spoor/core/objects/object";
import { parseCondition } from "@spoor/kube/wait/condition";
import type { WaitTarget } from "@spoor/kube/wait/subjects";
import { WaitError } from "@spoor/kube/wait/wait-error";
import { waitFor, type WaitSettings } from "@spoor/kube/wait/wait";
import type { Command } from "commander";
import {
  asKubectlCommand,
  connectionOf,
  type KubectlOptions,
  missingName,
  objectsNamed,
} from "../live/kubectl-arguments.ts";
import { reportLikeKubectl } from "../live/kubectl-errors.ts";
import { createObjectPrinter, kubectlName } from "../live/object-printer.ts";
import { showProgress } from "../live/wait-progress.ts";
import { repeated, wholeNumber, withExamples } from "../options.ts";
import { print } from "../output.ts";

interface Options extends KubectlOptions, Omit<WaitSettings, "for"> {
  for?: string[];
  selector?: string;
  fieldSelector?: string;
  all?: boolean;
  allNamespaces?: boolean;
}

export function define(command: Command): void {
  asKubectlCommand(command)
    .description(
      "Waits until objects meet a condition. Takes the arguments of `kubectl wait`, and also waits for objects that do not exist yet.",
    )
    .option(
      "--for <condition>",
      "condition=NAME[=VALUE], jsonpath={.path}[=VALUE], create, delete or rollout; repeatable, and all must hold",
      repeated,
    )
    .option("--any", "one --for is enough")
    .option("--fail-on <condition>", "fail at once if this holds; repeatable", repeated)
    .option("--timeout <duration>", "0 looks once, and a negative one waits a week", "30s")
    .option("-l, --selector <labels>", "a label selector")
    .option("--field-selector <fields>", "a field selector")
    .option("--all", "every object of the kind")
    .option("-A, --all-namespaces", "in every namespace")
    .option("--count <n>", "end once at least this many meet the condition", wholeNumber)
    .option("--must-exist", "fail at once if there is no such object, as kubectl does");
  withExamples(
    command,
    "spoor wait --for=condition=Ready --timeout=2m -n shop pod -l app=web",
    "spoor wait --for=condition=Complete --fail-on=condition=Failed job/migrate",
    "spoor wait --for=rollout deploy/web",
    "spoor wait --for=jsonpath='{.status.phase}'=Bound pvc/data",
    "spoor wait --for=delete -f old.yaml",
  );
  command.action((args: string[], options: Options) =>
    wait(args, options).catch((error: unknown) => reportLikeKubectl(error, "list and watch")),
  );
}

async function wait(args: string[], options: Options): Promise<void> {
  const conditions = options.for ?? [""];
  conditions.forEach(parseCondition);
  const format = options.output
    ? createObjectPrinter(options.output, options.showManagedFields)
    : (object: KubeObject) => `${kubectlName(object)} condition met\n`;
  const targets = await targetsOf(args, options);
  const connection = connectionOf(options);
  const progress = showProgress(process.stderr, connection.clock);
  const outcome = await waitFor(connection, targets, { ...options, for: conditions }, progress.update)
    .catch((error: unknown) => (error instanceof WaitError ? error : Promise.reject(error)))
    .finally(() => progress.clear());
  for (const object of outcome instanceof WaitError ? outcome.met : outcome) await print(format(object));
  if (outcome instanceof WaitError) throw outcome;
}

async function targetsOf(args: string[], options: Options): Promise<WaitTarget[]> {
  const { selector: labels, fieldSelector: fields, all, allNamespaces } = options;
  const named = await objectsNamed(args, options);
  if (!all && !labels && !fields && named.some(({ name }) => name === undefined)) {
    throw missingName("Add a name, -l SELECTOR or --all.");
  }
  if (options.filename && (labels || fields)) {
    throw new SpoorError("invalid", "a selector cannot be combined with -f", {
      hint: "Give a kind and a selector, or a file.",
    });
  }
  return named.map((one) => ({ ...one, labels, fields, allNamespaces: allNamespaces && !one.manifest }));
}
