import { listOf } from "@spoor/core/general/glob";
import { kindMatcher } from "@spoor/core/objects/kinds";
import type { Logger } from "@spoor/core/general/logger";
import type { RedactRule } from "@spoor/core/redaction/redactor";
import { apiVersionOf } from "@spoor/core/objects/resource";
import { didYouMean } from "@spoor/core/general/suggest";
import type { ClusterApi } from "@spoor/kube/cluster-api";

/** A rule may name a kind that is installed later, so a misspelt one is no error. But it hides nothing, so say so once. */
export function warningOfUnmatchedRules(
  api: ClusterApi,
  rules: readonly RedactRule[],
  cluster: string,
  logger: Logger,
): ClusterApi {
  const unchecked = rules.flatMap(({ kind }) => listOf(kind)).filter((kind) => !kind.startsWith("!"));
  return {
    ...api,
    async discover(signal) {
      const discovery = await api.discover(signal);
      const types = discovery.resources.map((resource) => ({
        apiVersion: apiVersionOf(resource),
        kind: resource.kind,
      }));
      for (const kind of unchecked.splice(0).filter((text) => !types.some(kindMatcher(text)))) {
        const hint = didYouMean(
          kind,
          types.map((type) => type.kind),
          "Write a custom resource's kind, not its short name.",
        );
        logger.warn({ cluster, kind, hint }, "a redact rule names a kind that this cluster does not have");
      }
      return discovery;
    },
  };
}
