/** How `wait` and `patch` name a cluster and objects: as kubectl does, with its messages. */
import { targetOfManifest } from "@spoor/client/manifest";
import { SpoorError } from "@spoor/core/general/errors";
import type { KubeObject } from "@spoor/core/objects/object";
import type { Connection } from "@spoor/kube/connection";
import { contextName, loadKubeConfig } from "@spoor/kube/kubeconfig";
import type { PatchTarget } from "@spoor/kube/patch/endpoint";
import { type Command, Option } from "commander";
import { addConnectionOptions, type ConnectionOptions, connectTo } from "../connection-options.ts";
import { repeated } from "../options.ts";
import { readManifests } from "@spoor/import/read-manifests";
import { failLikeKubectl } from "./kubectl-errors.ts";

export interface KubectlOptions extends ConnectionOptions {
  context?: string;
  namespace?: string;
  filename?: string[];
  recursive?: boolean;
  output?: string;
  showManagedFields?: boolean;
}

export function asKubectlCommand(command: Command): Command {
  failLikeKubectl(command)
    .argument("[resource...]", "KIND NAME..., or KIND/NAME...")
    .option("-n, --namespace <name>", "by default, the context's")
    .option(
      "-f, --filename <file>",
      "the objects of a manifest, a folder, or - for stdin; repeatable",
      repeated,
    )
    .option("-R, --recursive", "with -f, also read folders within folders")
    .option("-o, --output <format>", "name, json, yaml or jsonpath=TEMPLATE")
    .option("--show-managed-fields", "keep managedFields in -o json and -o yaml");
  return addConnectionOptions(command, new Option("--context <context>", "by default, the current one"));
}

export function connectionOf(options: KubectlOptions): Connection {
  const config = loadKubeConfig(options.kubeconfig || undefined);
  return connectTo(config, contextName(config, options.context || undefined), options);
}

export type Named = Omit<PatchTarget, "name"> & { name?: string; manifest?: KubeObject };

export async function objectsNamed(args: string[], options: KubectlOptions): Promise<Named[]> {
  const { filename, namespace, recursive } = options;
  if (!filename) return splitArguments(args).map((named) => ({ ...named, namespace }));
  if (args.length > 0) {
    throw new SpoorError(
      "invalid",
      "when paths, URLs, or stdin is provided as input, you may not specify resource arguments as well",
    );
  }
  const manifests = await readManifests(
    filename.flatMap((paths) => paths.split(",")),
    recursive,
  );
  return manifests.map((manifest) => ({ ...targetOfManifest(manifest, namespace), manifest }));
}

export function missingName(hint: string): SpoorError {
  return new SpoorError("invalid", "resource(s) were provided, but no name was specified", { hint });
}

function splitArguments(args: string[]): Named[] {
  const [kinds, ...names] = args;
  const hint = "Write KIND NAME, KIND/NAME, or -f FILE.";
  const invalid = (message: string): SpoorError => new SpoorError("invalid", message, { hint });
  if (kinds === undefined) throw invalid("You must provide one or more resources by argument or filename.");
  if (!args.some((arg) => arg.includes("/"))) {
    return kinds
      .split(",")
      .flatMap((kind) => (names.length > 0 ? names.map((name) => ({ kind, name })) : { kind }));
  }
  if (!args.every((arg) => arg.includes("/"))) {
    throw invalid(
      "there is no need to specify a resource type as a separate argument when passing arguments in resource/name form",
    );
  }
  return args.map((arg) => {
    const [kind, name, extra] = arg.split("/");
    if (extra !== undefined)
      throw invalid("arguments in resource/name form may not have more than one slash");
    if (!kind || !name) throw invalid("arguments in resource/name form must have a single resource and name");
    return { kind, name };
  });
}
