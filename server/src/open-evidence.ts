/** Without any setting for evidence, none of its code is loaded. */
import { SpoorError } from "@spoor/core/general/errors";
import type { EvidenceFlags, EvidenceService, EvidenceSettings } from "./evidence-service.ts";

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
  return (await import("./evidence-service.ts")).serveEvidence(flags, evidenceTokens(flags), settings);
}
