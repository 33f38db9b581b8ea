/** The flags for evidence, which `up` and `collector` share. */
import type { Command } from "commander";
import { repeated, serverOption } from "./options.ts";
import { addressArgument } from "./server-options.ts";

export function addEvidenceOptions(command: Command): Command {
  const options = [
    serverOption("--audit-file <[cluster=]file>", "follow an API server's audit log").argParser(repeated),
    serverOption("--evidence-listen <address>", "where to serve /audit and /admission").argParser(
      addressArgument,
    ),
    serverOption("--audit-token <token>", "what a sender to /audit must know"),
    serverOption("--admission-token <token>", "what a sender to /admission must know"),
    serverOption("--tls-cert <file>", "the certificate for --evidence-listen"),
    serverOption("--tls-key <file>", "its private key"),
  ];
  for (const option of options) command.addOption(option.helpGroup("Who made each change:"));
  return command;
}
