export type Source<T> = (signal: AbortSignal) => AsyncIterable<T>;

/**
 * Gives the items of all sources as they come, holding at most one of each. It ends at once when the signal
 * aborts, whatever the sources are waiting for. However it ends, their own signals abort.
 */
export async function* interleave<T>(sources: readonly Source<T>[], signal?: AbortSignal): AsyncGenerator<T> {
  type Arrival = { from: AsyncIterator<T>; result: IteratorResult<T> } | { error: unknown };
  const arrivals: Arrival[] = [];
  let wake = (): void => {};
  const onAbort = (): void => wake();
  // Not Promise.race, which would leak a reaction on every quiet source for each item of a busy one.
  const ask = (from: AsyncIterator<T>): void =>
    void from
      .next()
      .then(
        (result) => arrivals.push({ from, result }),
        (error: unknown) => arrivals.push({ error }),
      )
      .then(() => wake());

  // One signal each, since Node warns of a leak when a signal has many listeners.
  const stops = sources.map(() => new AbortController());
  const iterators = sources.map((source, i) => source(stops[i]!.signal)[Symbol.asyncIterator]());
  let open = sources.length;
  signal?.addEventListener("abort", onAbort);
  try {
    if (signal?.aborted) return;
    iterators.forEach(ask);
    while (open > 0 && !signal?.aborted) {
      const arrival = arrivals.shift();
      if (!arrival) await new Promise<void>((resolve) => (wake = resolve));
      else if ("error" in arrival) throw arrival.error;
      else if (arrival.result.done) open--;
      else {
        yield arrival.result.value;
        ask(arrival.from);
      }
    }
  } finally {
    signal?.removeEventListener("abort", onAbort);
    for (const stop of stops) stop.abort();
    // A source that is paused at an item sees no signal, and would keep its timers, and so the process, alive.
    for (const iterator of iterators) iterator.return?.().catch(() => {});
  }
}
