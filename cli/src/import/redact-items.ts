import type { Config } from "@spoor/core/config-types";
import { createRedactor, type Redactor } from "@spoor/core/redact";
import { loadFingerprintKey } from "../fingerprint-key.ts";
import type { ImportedItem } from "./read-inputs.ts";

/** Gives a function that redacts imported records in place, as the cluster's collector would. */
export function itemRedactor(
  config: Config,
  keyFile: string | undefined,
): (items: ImportedItem[]) => Promise<void> {
  const redactors = new Map<string, Redactor>();
  const tokens = config.access.tokens.map(({ token }) => token);
  return async (items) => {
    for (const { cluster, record } of items) {
      let redactor = redactors.get(cluster);
      if (!redactor) {
        const key = await loadFingerprintKey({ file: keyFile, cluster });
        redactors.set(cluster, (redactor = createRedactor({ key, cluster, rules: config.redact, tokens })));
      }
      record.snapshot = redactor.redact(record.snapshot, record.snapshot.object);
    }
  };
}
