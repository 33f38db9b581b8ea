import { isJsonObject, type Json } from "../general/json.ts";
import type { Path, PathStep } from "../paths/path.ts";
import { holdsFingerprint } from "./fingerprint.ts";

/** The path of each text that was redacted, in whole or in part. */
export function hiddenPaths(root: Json): Path[] {
  const found: Path[] = [];
  const path: PathStep[] = [];
  function visit(value: Json): void {
    if (typeof value === "string" && holdsFingerprint(value)) found.push([...path]);
    const children = Array.isArray(value)
      ? value.entries()
      : isJsonObject(value)
        ? Object.entries(value)
        : [];
    for (const [step, child] of children) {
      path.push(step);
      visit(child);
      path.pop();
    }
  }
  visit(root);
  return found;
}
