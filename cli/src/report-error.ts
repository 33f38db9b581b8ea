import { failureReport } from "@spoor/core/general/failure-report";

/** Prints a failure with its remedy, and gives the exit status. */
export function reportError(error: unknown): number {
  const { text, status } = failureReport(error);
  process.stderr.write(`${text}\n`);
  return status;
}
