import type { BusMessage } from "@spoor/bus/bus";
import { isClusterName } from "@spoor/core/changes/cluster-name";
import type { Config } from "@spoor/core/config/config-types";
import { globsMatcher } from "@spoor/core/general/glob";

export const SOURCES_REFUSAL = "`sources` does not allow this cluster on this topic";

/**
 * Gives the reason, if there is one, why a message may not write to the cluster that it names. Kafka's rights are
 * per topic, so `sources` binds both ways: a listed topic carries only its clusters, and a listed cluster comes
 * only from its topics.
 */
export function senderCheck(
  sources: Config["sources"],
): (message: Pick<BusMessage, "topic" | "key">) => string | undefined {
  const bindings = sources.map(({ topic, clusters }) => ({ topic, covers: globsMatcher(clusters) }));
  return ({ topic, key }) => {
    if (!isClusterName(key)) return "its key is not a valid cluster name";
    const related = bindings.filter((binding) => binding.topic === topic || binding.covers(key));
    const isAllowed =
      related.length === 0 || related.some((binding) => binding.topic === topic && binding.covers(key));
    return isAllowed ? undefined : SOURCES_REFUSAL;
  };
}
