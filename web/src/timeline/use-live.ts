import type { ChangePage } from "@spoor/client/api-client";
import type { Change } from "@spoor/core/changes/change";
import { SECOND } from "@spoor/core/general/clock";
import { useEffect, useMemo, useState } from "react";
import type { Parameters } from "../app/links.ts";
import { api, noteRefusal, queries } from "../app/session.ts";

/** A burst is drawn at once. */
const BATCH_MS = 200;
/** How often the counts, and the actors of the latest changes, are brought up to date. */
const REFRESH_MS = 5 * SECOND;
/** Past this the search starts over, so that a tab left on a wall does not grow for ever. */
const MAX_ARRIVALS = 10_000;

const NONE = new Map<string, Change>();

/** A search's changes, latest first, and while it is live those that have come since. */
export function useLive(
  filter: Parameters,
  pages: ChangePage[] | undefined,
  isLive: boolean,
): { changes: Change[]; trouble: string | undefined } {
  const first = pages?.[0];
  const [news, setNews] = useState({ after: first, arrivals: NONE });
  const [trouble, setTrouble] = useState<string>();
  const arrivals = news.after === first ? news.arrivals : NONE;

  useEffect(() => {
    if (!isLive || !first) return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    const seen = new Map<string, Change>();
    let isDrawn = true;

    function onInterruption(error?: Error): void {
      setTrouble(
        error && `Live follow is interrupted: ${error.message}. It will catch up when the server is back.`,
      );
    }
    async function follow(): Promise<void> {
      const query = { ...filter, position: first!.position };
      for await (const change of api().stream(query, { signal, onInterruption })) {
        seen.set(change.id, change);
        isDrawn = false;
        if (seen.size > MAX_ARRIVALS) return queries.resetQueries({ queryKey: ["changes", filter] });
      }
    }
    function draw(): void {
      if (!isDrawn) setNews({ after: first, arrivals: new Map(seen) });
      isDrawn = true;
    }
    // The stream sends each change once, and the evidence of who made it often comes a little later.
    async function refresh(): Promise<void> {
      if (seen.size === 0 || document.hidden) return;
      void queries.invalidateQueries({ queryKey: ["stats"] }, { cancelRefetch: false });
      for (const change of (await api().changes({ ...filter, limit: 200 }, { signal })).items)
        if (seen.has(change.id)) seen.set(change.id, change);
      isDrawn = false;
    }

    follow().catch((error: Error) => {
      noteRefusal(error);
      setTrouble(`Live follow has stopped: ${error.message}. Switch it off and on to try again.`);
    });
    // The stream reports an outage, so a refresh need not.
    const timers = [
      setInterval(draw, BATCH_MS),
      setInterval(() => void refresh().catch(noteRefusal), REFRESH_MS),
    ];
    return () => {
      controller.abort();
      for (const timer of timers) clearInterval(timer);
      setTrouble(undefined);
    };
  }, [isLive, filter, first]);

  const changes = useMemo(() => {
    const found = pages?.flatMap(({ items }) => items) ?? [];
    if (arrivals.size === 0) return found;
    const all = [...[...arrivals.values()].reverse(), ...found.filter(({ id }) => !arrivals.has(id))];
    return all.sort((a, b) => (a.time === b.time ? 0 : a.time < b.time ? 1 : -1));
  }, [pages, arrivals]);
  return { changes, trouble };
}
