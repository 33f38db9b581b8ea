/** What the simulated objects hold, the rules that bear on it, and how to see through those rules. */
import type { Config } from "@spoor/core/config/config-types";
import type { KubeObject } from "@spoor/core/objects/object";
import { createFingerprinter } from "@spoor/core/redaction/fingerprint";

/** A write sets each field that it changes to its own number, so no value is ever written twice. */
export type Content = Record<Field, string>;
export type Field = (typeof FIELDS)[number];
export const FIELDS = ["plain", "noisy", "hidden"] as const;

export type Rule = Config["ignore"][number];

export const IGNORE_RULE: Rule = { paths: ["data.noisy"] };
export const REDACT_RULE: Rule = { paths: ["data.hidden"] };
export const REDACTION_KEY = new Uint8Array(32);

const fingerprint = createFingerprinter(REDACTION_KEY);

export function valueOf(field: Field, write: number): string {
  return `${field}-${write}`;
}

export function contentOf(object: KubeObject): Content {
  return object.data as Content;
}

/** Whether the archived object has these fields as they were written, in clear or as fingerprints. */
export function shows(archived: KubeObject, written: KubeObject, fields: readonly Field[] = FIELDS): boolean {
  const [kept, truth] = [contentOf(archived), contentOf(written)];
  return (
    archived.metadata.uid === written.metadata.uid &&
    fields.every((field) => kept[field] === truth[field] || kept[field] === fingerprint(truth[field]))
  );
}
