import { SpoorError } from "./errors.ts";
import { printableLines } from "./printable.ts";

/** What a program prints when it fails, and its exit status. Only a bug gets a stack trace. */
export function failureReport(error: unknown): { text: string; status: number } {
  if (!(error instanceof SpoorError)) {
    const detail = error instanceof Error ? (error.stack ?? error.message) : String(error);
    return {
      text: printableLines(`spoor: unexpected failure; this is a bug in Spoor\n${detail}`),
      status: 1,
    };
  }
  return {
    text: printableLines(`spoor: ${error.message}${error.hint ? `\n${error.hint}` : ""}`),
    status: error.kind === "invalid" ? 2 : 1,
  };
}
