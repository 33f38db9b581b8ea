import { apiVersionOf } from "@spoor/core/objects/resource";
import type { Connection } from "@spoor/kube/connection";
import { interleave } from "@spoor/kube/interleave";
import { createFinder } from "./findings.ts";
import { type ChangeSettings, createReviser, type Revision } from "./live-change.ts";
import { checkSelection } from "./selection.ts";
import type { WatchOptions } from "./watch-options.ts";
import { Watches } from "./watches.ts";

/** Every revision of the selected objects, through any outage. It throws only if nothing can be watched. */
export async function* watchRevisions(
  connection: Connection,
  options: WatchOptions & ChangeSettings,
): AsyncGenerator<Revision> {
  const { signal = new AbortController().signal, onNotice } = options;
  checkSelection(options);
  const [revise, find] = [createReviser(options), createFinder()];
  try {
    const sources = await new Watches(connection, options).sources(signal);
    for await (const { resource, transitions } of interleave(sources, signal)) {
      const type = { apiVersion: apiVersionOf(resource), kind: resource.kind };
      for (const transition of transitions) {
        const isSkipped = options.changesOnly && transition.source === "first-list";
        // Most of a skipped list is never parsed.
        if (isSkipped && !transition.after.text.includes('"deletionTimestamp"')) continue;
        for (const revision of revise(transition, type)) {
          if (signal.aborted) return;
          if (!isSkipped) yield revision;
          if (onNotice) find(revision.change).forEach((notice) => onNotice(notice));
        }
      }
    }
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}
