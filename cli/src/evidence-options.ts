/** The flags for evidence, which `up` and `collector` share. Without any of them, none of its code is loaded. */
import { SpoorError } from "@spoor/core/general/errors";
import type { Command } from "commander";
import { repeated, serverOption } from "./options.ts";
import type { EvidenceFlags, EvidenceService, EvidenceSettings } from "./server/evidence-service.ts";
import { parseAddress } from "./server/http.ts";

export type { EvidenceFlags, EvidenceService };

export function addEvidenceOptions(command: Command): Command {
  const options = [
    serverOption("--audit-file <[cluster=]file>", "follow an API server's audit log").argParser(repeated),
    serverOption("--evidence-listen <address>", "where to serve /audit and /admission").argParser(
      parseAddress,
    ),
    serverOption("--audit-token <token>", "what a sender to /audit must know"),
    serverOption("--admission-token <token>", "what a sender to /admission must know"),
    serverOption("--tls-cert <file>", "the certificate for --evidence-listen"),
    serverOption("--tls-key <file>", "its private key"),
  ];
  for (const option of options) command.addOption(option.helpGroup("Who made each change:"));
  return command;
}

/** A token that was read from a file often ends in a line break. */
export function evidenceTokens({ auditToken, admissionToken }: EvidenceFlags): {
  audit?: string | undefined;
  admission?: string | undefined;
} {
  return { audit: auditToken?.trim() || undefined, admission: admissionToken?.trim() || undefined };
}

export async function openEvidence(
  flags: EvidenceFlags,
  settings: EvidenceSettings,
): Promise<EvidenceService> {
  if (!flags.evidenceListen && (flags.tlsCert || flags.tlsKey))
    throw new SpoorError("invalid", "--tls-cert and --tls-key are for --evidence-listen", {
      hint: "Add --evidence-listen HOST:PORT.",
    });
  if (!flags.evidenceListen && !flags.auditFile) return { intakes: new Map(), tasks: [], metrics: () => [] };
  return (await import("./server/evidence-service.ts")).serveEvidence(flags, evidenceTokens(flags), settings);
}
