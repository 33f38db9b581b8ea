import { join } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { stateFolder } from "@spoor/server/state-folder";

/** An option that can also be set by its `SPOOR_*` variable. */
export function serverOption(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`SPOOR_${option.name().toUpperCase().replaceAll("-", "_")}`);
}

export function archiveOption(): Option {
  return serverOption(
    "--archive <place>",
    "a folder or s3://bucket/prefix; by default, the archive of `spoor up`",
  );
}

export function configOption(): Option {
  return serverOption("--config <file>", "by default ./spoor.yaml, if there is one");
}

export function kubeconfigOption(): Option {
  return new Option("--kubeconfig <file>", "by default, where kubectl looks");
}

/** The first format is the default. */
export function outputOption(formats = ["text", "json"]): Option {
  return new Option("-o, --output <format>", "json is JSON Lines").choices(formats).default(formats[0]);
}

export function defaultArchive(): string {
  return join(stateFolder(), "archive");
}

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function wholeNumber(text: string): number {
  if (/^\d{1,15}$/.test(text)) return Number(text);
  throw new InvalidArgumentError("Give a whole number.");
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText("after", `\nExamples:\n${examples.map((example) => `  ${example}`).join("\n")}`);
}

export function splitList(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}
