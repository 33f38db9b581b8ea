/** Failures in kubectl's words and with its exit status, which scripts depend on. The remedy follows. */
import { SpoorError } from "@spoor/core/general/errors";
import { ApiError } from "@spoor/kube/api-error";
import { WaitError } from "@spoor/kube/wait/wait-error";
import type { Command } from "commander";
import { printError } from "../output.ts";

interface StatusDetails {
  kind?: string;
  name?: string;
  causes?: { reason?: string; field?: string; message?: string }[];
}

export function failLikeKubectl(command: Command): Command {
  return command.showHelpAfterError(`See 'spoor ${command.name()} --help' for usage.`).configureOutput({
    outputError(text) {
      process.exitCode = 1;
      printError(usageMessage(text.trimEnd()));
    },
  });
}

function usageMessage(text: string): string {
  return text
    .replace(/unknown option '(--[^'=]*)[^']*'/, "unknown flag: $1")
    .replace(/unknown option '-((.)[^']*)'/, "unknown shorthand flag: '$2' in -$1")
    .replace(/option '(?:-\w, )?(--[\w-]+) .*' argument missing/, "flag needs an argument: $1");
}

/** `needs` names the verbs, for when they are forbidden. */
export function reportLikeKubectl(error: unknown, needs: string): void {
  if (!(error instanceof SpoorError)) throw error;
  process.exitCode = 1;
  printError(messageFor(error));
  const hint = error instanceof ApiError ? hintFor(error, needs) : error.hint;
  if (hint) printError(hint);
}

function messageFor(error: SpoorError): string {
  // kubectl leaves out the prefix when it has several things to say.
  if (error instanceof WaitError && /\n\S/.test(error.message)) return error.message;
  if (!(error instanceof ApiError)) return `error: ${error.message}`;
  if (error.code === 401) return "error: You must be logged in to the server (Unauthorized)";
  const { kind, name, causes = [] } = detailsOf(error);
  const problems = causes.map(({ field, message }) => `${field}: ${message}`);
  if (error.code === 422) {
    const listed = problems.length > 1 ? problems.map((one) => `\n* ${one}`).join("") : problems[0];
    return `The ${kind && name ? `${kind} "${name}"` : "request"} is invalid: ${listed ?? error.message}`;
  }
  if (isOwnershipConflict(error)) return `error: Apply failed with conflicts:\n- ${problems.join("\n- ")}`;
  const reason = error.status?.reason;
  return `Error from server${typeof reason === "string" ? ` (${reason})` : ""}: ${error.message}`;
}

function hintFor(error: ApiError, needs: string): string | undefined {
  const [, verb, resource] = /cannot (\w+) resource "([^"]+)"/.exec(error.message) ?? [];
  if (error.code === 403 && verb === "impersonate") return `This needs the verb impersonate on ${resource}.`;
  if (error.code === 403) return resource && `This needs the verbs ${needs} on ${resource}.`;
  if (isOwnershipConflict(error)) return "Leave these fields out, or take them over with --force-conflicts.";
  if (error.code === 409) return "If the patch has a metadata.resourceVersion or a uid, leave it out.";
  if (error.code === 422 && Object.keys(detailsOf(error)).length === 0) {
    return "In a JSON Patch, this means that a test failed or a path does not exist. --set adds what is missing.";
  }
  return error.hint;
}

function isOwnershipConflict(error: ApiError): boolean {
  return detailsOf(error).causes?.[0]?.reason === "FieldManagerConflict";
}

function detailsOf({ status }: ApiError): StatusDetails {
  return (status?.details ?? {}) as StatusDetails;
}
