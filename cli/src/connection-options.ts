/** How the commands that act with the user's own rights reach a cluster. */
import { SpoorError } from "@spoor/core/general/errors";
import { type Connection, openConnection } from "@spoor/kube/connection";
import { impersonating, type KubeConfig } from "@spoor/kube/kubeconfig";
import { type Command, InvalidArgumentError, Option } from "commander";
import { kubeconfigOption, repeated } from "./options.ts";

export interface ConnectionOptions {
  kubeconfig?: string;
  as?: string;
  asGroup?: string[];
}

/** Commands choose their contexts in different ways, so each gives its own options for that. */
export function addConnectionOptions(command: Command, ...contextOptions: Option[]): Command {
  const options = [
    kubeconfigOption(),
    ...contextOptions,
    new Option("--as <user>", "a user to impersonate").argParser(oneLine),
    new Option("--as-group <group>", "with --as, a group to impersonate; repeatable").argParser(
      (group, earlier?: string[]) => repeated(oneLine(group), earlier),
    ),
  ];
  for (const option of options) command.addOption(option.helpGroup("Cluster:"));
  return command;
}

export function connectTo(
  config: KubeConfig,
  context: string,
  { as, asGroup }: ConnectionOptions,
): Connection {
  if (asGroup && !as)
    throw new SpoorError("invalid", "a group cannot be impersonated without a user", {
      hint: "Add --as USER.",
    });
  return openConnection(as ? impersonating(config, context, as, asGroup) : config, context);
}

function oneLine(name: string): string {
  if (/\p{Cc}/u.test(name)) throw new InvalidArgumentError("A name has no control characters.");
  return name;
}
