import { SpoorError } from "@spoor/core/general/errors";
import { printError } from "./output.ts";

/** Prints a failure with its remedy, and gives the exit status. Only a bug gets a stack trace. */
export function reportError(error: unknown): number {
  if (!(error instanceof SpoorError)) {
    const detail = error instanceof Error ? (error.stack ?? error.message) : String(error);
    printError(`spoor: unexpected failure; this is a bug in Spoor\n${detail}`);
    return 1;
  }
  printError(`spoor: ${error.message}`);
  if (error.hint) printError(error.hint);
  return error.kind === "invalid" ? 2 : 1;
}
