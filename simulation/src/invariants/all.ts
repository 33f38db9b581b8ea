/** What must hold after every run. Each violation begins with the name of its invariant. */
import { lost, misdated, stale } from "./coverage.ts";
import { mayLookRestored } from "./excuses.ts";
import { discarded } from "./intruder.ts";
import { misnamed } from "./names.ts";
import type { Outcome } from "./outcome.ts";
import { doubled, invented } from "./rows.ts";

export function violationsOf(outcome: Outcome): string[] {
  const ofRows = mayLookRestored(outcome) ? [] : [doubled, invented];
  const checks = [...ofRows, lost, stale, misdated, misnamed, discarded];
  return checks.flatMap((check) => [...check(outcome)]);
}
