import type { Logger } from "@spoor/core/general/logger";
import type { ScopeStatus } from "@spoor/core/changes/record";

/** Gives a function that logs how scopes have changed since its last call: one message for each cause. */
export function createStatusLog(cluster: string, logger: Logger): (scopes: ScopeStatus[]) => void {
  const troubled = new Map<string, ScopeStatus["state"]>();
  return (scopes) => {
    const forbidden: string[] = [];
    const recovered: string[] = [];
    const failing = new Map<string | undefined, string[]>();
    for (const { type, namespace, state, message } of scopes) {
      const name = namespace ? `${type} in ${namespace}` : type;
      if (state === "listing" || state === troubled.get(name)) continue;
      if (state === "watching") {
        if (troubled.delete(name)) recovered.push(name);
        continue;
      }
      troubled.set(name, state);
      if (state === "forbidden") forbidden.push(name);
      else failing.set(message, [...(failing.get(message) ?? []), name]);
    }
    if (forbidden.length > 0) {
      const hint = "Grant list and watch on them, or leave them out with --resources or --namespace.";
      logger.warn({ cluster, scopes: forbidden, hint }, "some types are forbidden, and are not recorded");
    }
    for (const [reason, names] of failing) {
      logger.warn({ cluster, scopes: names, reason }, "some types cannot be read; retrying");
    }
    if (recovered.length > 0) logger.info({ cluster, scopes: recovered }, "some types are recorded again");
  };
}
