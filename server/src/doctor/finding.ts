import { SpoorError } from "@spoor/core/general/errors";

export interface Finding {
  check: string;
  status: "ok" | "skipped" | "warning" | "failed";
  message: string;
  remedy?: string;
}

export type Verdict = Omit<Finding, "check">;

export const ok = (message: string): Verdict => ({ status: "ok", message });
export const skipped = (message: string): Verdict => ({ status: "skipped", message });
export const warning = (message: string, remedy: string): Verdict => ({ status: "warning", message, remedy });
export const failed = (message: string, remedy: string): Verdict => ({ status: "failed", message, remedy });

/** The error that would have stopped the real command becomes a finding, so that the other checks still run. */
export async function* examine(check: string, verdicts: AsyncIterable<Verdict>): AsyncGenerator<Finding> {
  try {
    for await (const verdict of verdicts) yield { check, ...verdict };
  } catch (error) {
    if (!(error instanceof SpoorError)) throw error;
    yield { check, ...failed(error.message, error.hint ?? "Check the address and the credentials.") };
  }
}

export function someOf(names: string[]): string {
  return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
}
