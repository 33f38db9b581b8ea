import { SpoorError } from "@spoor/core/errors";
import { printable } from "@spoor/core/printable";

/** Prints a failure with its remedy, and gives the exit status. Only a bug gets a stack trace. */
export function reportError(error: unknown): number {
  if (!(error instanceof SpoorError)) {
    const detail = error instanceof Error ? (error.stack ?? error.message) : String(error);
    printLines(`spoor: unexpected failure; this is a bug in Spoor\n${detail}`);
    return 1;
  }
  printLines(`spoor: ${error.message}`);
  if (error.hint) printLines(error.hint);
  return error.kind === "invalid" ? 2 : 1;
}

function printLines(text: string): void {
  process.stderr.write(`${text.split("\n").map(printable).join("\n")}\n`);
}
