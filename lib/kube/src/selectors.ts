import { SpoorError } from "@spoor/core/general/errors";
import { quoted } from "@spoor/core/general/suggest";

const FIELD_TERM = /^\s*[\w.\-/]+\s*(==|!=|=)(\\.|[^\\=])*$/;

/** Which fields exist is for the server to say. */
export function checkFieldSelector(selector: string): void {
  const bad = selector.split(/(?<!\\),/).find((term) => term.trim() && !FIELD_TERM.test(term));
  if (bad === undefined) return;
  throw new SpoorError("invalid", `bad field selector at ${quoted(bad)}`, {
    hint: "Write it as for kubectl: status.phase=Running or metadata.name!=web, joined by commas.",
  });
}

/** Also what lets a Role with `resourceNames` list and watch its object. */
export function nameSelector(name: string): string {
  return `metadata.name=${name.replaceAll(/[\\,=]/g, "\\$&")}`;
}

/** In a URL, these would address something else: the whole type, or its parent. */
export function checkName(name: string, what: "name" | "namespace"): void {
  if (!["", ".", ".."].includes(name) && !/[/%]/.test(name)) return;
  throw new SpoorError("invalid", `invalid ${what} ${quoted(name)}`, {
    hint: `A ${what} cannot be empty, "." or "..", or hold "/" or "%".`,
  });
}
