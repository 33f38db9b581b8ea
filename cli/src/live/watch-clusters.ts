import type { ChangeSettings, Revision } from "@spoor/client/watch/live-change";
import type { WatchOptions } from "@spoor/client/watch/watch-options";
import { watchRevisions } from "@spoor/client/watch/watch";
import { SpoorError } from "@spoor/core/general/errors";
import type { Connection } from "@spoor/kube/connection";
import { interleave, type Source } from "@spoor/kube/interleave";

export interface WatchedCluster {
  cluster: string;
  connect(this: void): Connection;
}

/** A cluster that cannot be watched is reported and left out, unless it is the last. */
export function watchClusters(
  clusters: readonly WatchedCluster[],
  selections: readonly (WatchOptions & Omit<ChangeSettings, "cluster">)[],
): AsyncIterable<Revision> {
  let alive = clusters.length;
  const sources = clusters.map(({ cluster, connect }): Source<Revision> => {
    const label = clusters.length > 1 ? `[${cluster}] ` : "";
    const onNotice: WatchOptions["onNotice"] = ({ type, message }) =>
      selections[0]!.onNotice?.({ type, message: label + message });
    return async function* (signal) {
      try {
        const connection = connect();
        const watches = selections.map(
          (one): Source<Revision> =>
            (signal) =>
              watchRevisions(connection, { ...one, cluster, onNotice, signal }),
        );
        yield* interleave(watches, signal);
      } catch (error) {
        if (!(error instanceof SpoorError)) throw error;
        if (--alive === 0) throw new SpoorError(error.kind, label + error.message, { hint: error.hint });
        onNotice({ type: "skipped", message: `not watching this cluster: ${error.message}` });
      }
    };
  });
  return interleave(sources);
}
