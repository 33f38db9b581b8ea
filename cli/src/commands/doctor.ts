import { SECOND } from "@spoor/core/general/clock";
import { printable } from "@spoor/core/general/printable";
import { parseDuration } from "@spoor/core/general/time";
import { type Command, InvalidArgumentError, Option } from "commander";
import { addCollectorOptions } from "../collector-options.ts";
import { addContextOptions } from "../contexts.ts";
import { type DoctorOptions, runChecks } from "../doctor-checks.ts";
import type { Finding } from "@spoor/server/doctor/finding";
import { addKafkaOptions } from "../kafka-options.ts";
import {
  archiveOption,
  configOption,
  outputOption,
  repeated,
  serverOption,
  withExamples,
} from "../options.ts";
import { colors, print, printJson } from "../output.ts";
import { listenOption } from "../server-options.ts";

export function define(command: Command): void {
  command.description(
    "Checks a set-up from where it runs, and gives the remedy for each failure. " +
      "Give it the settings of the command to check. In a Pod or a container, it has them already.",
  );
  addContextOptions(command);
  addCollectorOptions(command);
  for (const option of [
    serverOption("--cursor <place>", "as for `spoor collector`"),
    archiveOption(),
    new Option("--read-only", "check the archive as `spoor api` uses it"),
    configOption(),
    listenOption("where the running Spoor serves health and metrics"),
    serverOption(
      "--probe <namespace[/name]>",
      "where to create a ConfigMap in a dry run, or which to patch in one",
    ).argParser(parseProbe),
    // The API server sends audit events every 30 s.
    new Option("--timeout <duration>", "how long to wait for the evidence of that")
      .argParser(parseDuration)
      .default(45 * SECOND, "45s"),
    new Option("--send", "send a sample message along each route"),
    outputOption(),
  ])
    command.addOption(option);
  addKafkaOptions(command).addOption(
    serverOption("--topic <names>", "repeatable").argParser(repeated).helpGroup("Kafka:"),
  );
  withExamples(
    command,
    "spoor doctor --listen 7766",
    "spoor doctor --brokers kafka:9092 --archive s3://fleet-history --config spoor.yaml --send",
    "kubectl -n spoor exec deploy/spoor -- spoor doctor",
  );
  command.action(async (options: DoctorOptions & { output: string }) => {
    for await (const finding of runChecks(options)) {
      await (options.output === "json" ? printJson(finding) : print(format(finding)));
      if (finding.status === "failed") process.exitCode = 1;
    }
  });
}

function parseProbe(text: string): DoctorOptions["probe"] {
  const match = /^([a-z\d-]+)(?:\/([a-z\d.-]+))?$/.exec(text);
  if (!match) throw new InvalidArgumentError("Write it as NAMESPACE or NAMESPACE/NAME.");
  return { namespace: match[1]!, name: match[2] };
}

function format({ check, status, message, remedy }: Finding): string {
  const paint = { ok: colors.green, skipped: colors.dim, warning: colors.yellow, failed: colors.red }[status];
  const line = `${paint(status.padEnd(8))} ${check.padEnd(9)} ${printable(message)}\n`;
  return remedy ? `${line}${" ".repeat(19)}${printable(remedy)}\n` : line;
}
