import { SpoorError } from "@spoor/core/general/errors";
import { formatHunks } from "@spoor/core/render/format-hunks";
import type { PatchSettings } from "@spoor/kube/patch/endpoint";
import { type Edit, PATCH_BOOKKEEPING, type PatchResult, preparePatch } from "@spoor/kube/patch/patch";
import { parseAssignment } from "@spoor/kube/patch/set";
import { type Command, Option } from "commander";
import { isFalse, isTrue } from "../go-flags.ts";
import {
  asKubectlCommand,
  connectionOf,
  type KubectlOptions,
  missingName,
  objectsNamed,
} from "../live/kubectl-arguments.ts";
import { reportLikeKubectl } from "../live/kubectl-errors.ts";
import { diffLive } from "../live/live-diff.ts";
import { createObjectPrinter, kubectlName } from "../live/object-printer.ts";
import { parsePatch, readPatchFile } from "../live/read-patch.ts";
import { repeated, withExamples } from "../options.ts";
import { note, print, useColor, warn } from "../output.ts";

interface Options extends KubectlOptions, Pick<PatchSettings, "subresource" | "fieldManager" | "type"> {
  patch?: string;
  patchFile?: string;
  set?: string[];
  dryRun?: string;
  forceConflicts?: boolean;
  showSecrets?: boolean;
}

export function define(command: Command): void {
  asKubectlCommand(command)
    .description(
      "Changes fields of an object, and prints the diff. Takes the arguments of `kubectl patch`, and picks the kind of patch that works.",
    )
    .option("-p, --patch <patch>", "JSON or YAML: an object to merge, or the operations of a JSON Patch")
    .option("--patch-file <file>", "the same, from a file")
    .option(
      "--set <path=value>",
      "change one field, also inside a list; null removes it; repeatable",
      repeated,
    )
    .option("--type <type>", "json, merge, strategic, or apply for server-side apply", (type) =>
      type.toLowerCase(),
    )
    .option("--force-conflicts", "with --type=apply, take over fields that others own")
    .option("--subresource <name>", "such as status or scale")
    .addOption(
      new Option("--dry-run [mode]", "none, server or client; the server works out both").preset("server"),
    )
    .option("--field-manager <name>", "who managedFields will name", "spoor")
    .option("--show-secrets", "show a Secret's values in the diff, not fingerprints");
  withExamples(
    command,
    'spoor patch deploy web -p \'{"spec":{"replicas":3}}\'',
    "spoor patch -f virtual-service.yaml",
    "spoor patch vs reviews --set 'spec.http[name=production].route[0].weight=80'",
    "spoor patch -f web.yaml --type=apply --field-manager=ci --dry-run",
  );
  command.action((args: string[], options: Options) => patch(args, options).catch(report));
}

function report(error: unknown): void {
  reportLikeKubectl(error, "get and patch");
}

async function patch(args: string[], options: Options): Promise<void> {
  const settings = { ...options, dryRun: isDryRun(options.dryRun), force: options.forceConflicts };
  const printer = options.output && createObjectPrinter(options.output, options.showManagedFields);
  const edit = await editOf(options);
  const targets = await objectsNamed(args, options);
  const connection = connectionOf(options);
  const writes: (() => Promise<PatchResult>)[] = [];
  for (const { name, manifest, ...target } of targets) {
    if (name === undefined) throw missingName("Write KIND NAME, or KIND/NAME.");
    writes.push(await preparePatch(connection, { ...target, name }, edit ?? { patch: manifest! }, settings));
  }
  // All are written before anything is printed, so that a closed pipe cannot end the job halfway.
  const results: PatchResult[] = [];
  for (const write of writes) await write().then((result) => results.push(result), report);
  for (const result of results) {
    await print(printer ? printer(result.object) : describePatch(result, options));
    result.warnings.forEach(warn);
  }
  if (settings.dryRun) note("This was a dry run: nothing was stored.");
}

/** kubectl's line, and then the diff. */
function describePatch({ before, object }: PatchResult, { showSecrets }: Options): string {
  const hunks = diffLive(before, object, { ignore: PATCH_BOOKKEEPING, showSecrets });
  const outcome = !before ? "created" : hunks.length === 0 ? "patched (no change)" : "patched";
  return `${kubectlName(object)} ${outcome}\n${formatHunks(hunks, { color: useColor })}`;
}

/** Nothing, when each manifest is its own patch. */
async function editOf({ patch, patchFile, set, filename }: Options): Promise<Edit | undefined> {
  const given = Object.entries({ "--patch": patch, "--patch-file": patchFile, "--set": set }).filter(
    ([, value]) => value !== undefined,
  );
  if (given.length > 1)
    throw new SpoorError("invalid", `cannot specify ${given[0]![0]} and ${given[1]![0]} together`);
  if (set) return { set: set.map(parseAssignment) };
  if (patchFile) return { patch: await readPatchFile(patchFile) };
  if (patch) return { patch: parsePatch(Buffer.from(patch)) };
  if (filename && given.length === 0) return undefined;
  throw new SpoorError(
    "invalid",
    "must specify --patch or --patch-file containing the contents of the patch",
    {
      hint: "Or use --set PATH=VALUE, or -f FILE alone to patch with a manifest.",
    },
  );
}

function isDryRun(mode = "none"): boolean {
  if (mode === "server" || mode === "client" || isTrue(mode)) return true;
  if (mode === "none" || isFalse(mode)) return false;
  throw new SpoorError("invalid", `Invalid dry-run value (${mode}). Must be "none", "server", or "client".`);
}
