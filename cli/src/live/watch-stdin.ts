import { createFinder } from "@spoor/client/watch/findings";
import { type ChangeSettings, createReviser, type Revision } from "@spoor/client/watch/live-change";
import { keyMatcher } from "@spoor/client/watch/selection";
import type { WatchOptions } from "@spoor/client/watch/watch-options";
import type { Clock } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import { isJsonObject, type Json } from "@spoor/core/general/json";
import { keyOf } from "@spoor/core/changes/key-range";
import { type Labels, parseLabelSelector } from "@spoor/core/filter/label-selector";
import { asKubeObject, type KubeObject } from "@spoor/core/objects/object";
import { Snapshot } from "@spoor/core/objects/snapshot";
import { splitDocuments } from "@spoor/import/split-documents";
import { objectsIn } from "@spoor/import/lists";

type StreamOptions = Omit<WatchOptions, "kind"> &
  ChangeSettings & { clock: Clock; onProblem(this: void, problem: string): void };

const EVENT_TYPES = new Set<Json | undefined>(["ADDED", "MODIFIED", "DELETED", "BOOKMARK", "ERROR"]);

/** Pairs the documents of a stream, such as that of `kubectl get --watch -o yaml`, by type and name. */
export async function* streamRevisions(
  input: AsyncIterable<Buffer>,
  options: StreamOptions,
): AsyncGenerator<Revision> {
  const [revise, find] = [createReviser(options), createFinder()];
  const [isWanted, hasLabels] = [keyMatcher(options), parseLabelSelector(options.labels ?? "")];
  const known = new Map<string, { text: string; time: number }>();

  function* revisionsOf(object: KubeObject, event: Json | undefined): Generator<Revision> {
    const key = keyOf(object.metadata);
    const id = `${object.apiVersion} ${object.kind} ${key}`;
    const last = known.get(id);
    const matches = isWanted(key) && hasLabels((object.metadata.labels ?? {}) as Labels);
    if (!matches && !last) return;
    const [after, time] = [new Snapshot({ object }), options.clock.now()];
    const deleted = event === "DELETED" || !matches;
    if (deleted) known.delete(id);
    else known.set(id, { text: after.text, time });
    // A stream does not say where its opening state ends, so each object's first sight counts as that.
    const source = last || deleted ? "watch" : "first-list";
    const before = last && new Snapshot({ text: last.text });
    for (const revision of revise(
      { key, before, beforeTime: last?.time, after, deleted, time, source },
      object,
    )) {
      if (!options.changesOnly || source === "watch") yield revision;
      for (const notice of find(revision.change)) options.onNotice?.(notice);
    }
  }

  for await (const batch of splitDocuments(input)) {
    for (const document of batch) {
      try {
        if ("problem" in document) throw new SpoorError("invalid", document.problem);
        const { value } = document;
        const event = isJsonObject(value) && !value.kind && EVENT_TYPES.has(value.type) ? value : undefined;
        if (event?.type === "BOOKMARK") continue;
        if (event?.type === "ERROR")
          throw new SpoorError("invalid", "the watch that made this stream failed");
        for (const item of objectsIn(event?.object ?? value))
          yield* revisionsOf(asKubeObject(item), event?.type);
      } catch (error) {
        if (!(error instanceof SpoorError)) throw error;
        options.onProblem(`stdin, line ${document.line}: ${error.message}`);
      }
    }
  }
}
