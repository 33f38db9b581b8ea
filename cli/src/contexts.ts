import { asClusterName } from "@spoor/core/changes/cluster-name";
import { SpoorError } from "@spoor/core/general/errors";
import { contextName, loadKubeConfig } from "@spoor/kube/kubeconfig";
import type { Command, Option } from "commander";
import { repeated, serverOption } from "./options.ts";

export interface ContextOptions {
  kubeconfig?: string;
  context?: string[];
  allContexts?: boolean;
}

export function contextOptions(): Option[] {
  return [
    serverOption(
      "--context <[name=]context>",
      "a kubeconfig context, and a name for its cluster; repeatable",
    ).argParser(repeated),
    serverOption("--all-contexts", "every context in the kubeconfig").conflicts("context"),
  ];
}

export function addContextOptions(command: Command): Command {
  for (const option of contextOptions()) command.addOption(option);
  return command;
}

/** By default, the current context. A cluster is named after its context. */
export function selectContexts(
  options: ContextOptions,
  config = loadKubeConfig(options.kubeconfig),
): { cluster: string; context: string }[] {
  const all = config.contexts.map(({ name }) => name);
  const given = (options.allContexts ? all : options.context) ?? [];
  const contexts = new Map<string, string>();
  for (const text of given.length > 0 ? given : [contextName(config)]) {
    // A context's own name may hold "=".
    const split = all.includes(text) ? -1 : text.indexOf("=");
    const context = contextName(config, text.slice(split + 1));
    const cluster = asClusterName(split < 0 ? context : text.slice(0, split));
    if ((contexts.get(cluster) ?? context) !== context) {
      throw new SpoorError("invalid", `two contexts are both named "${cluster}"`, {
        hint: "Give each its own name: --context NAME=CONTEXT.",
      });
    }
    contexts.set(cluster, context);
  }
  return [...contexts].map(([cluster, context]) => ({ cluster, context }));
}
