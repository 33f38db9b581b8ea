import { setImmediate as settle } from "node:timers/promises";
import type { Clock } from "@spoor/core/general/clock";

/** Time that moves only in `advance`, and chance that follows from a seed. */
export class ManualClock implements Clock {
  #now = Date.UTC(2026, 0, 1);
  #state: number;
  readonly #timers = new Set<{ at: number; wake: () => void }>();

  constructor(seed = 1) {
    this.#state = seed >>> 0;
  }

  now = () => this.#now;

  monotonic = () => this.#now - Date.UTC(2026, 0, 1);

  random = () => (this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0) / 2 ** 32;

  sleep = (ms: number, signal?: AbortSignal) =>
    new Promise<void>((resolve) => {
      if (signal?.aborted) return resolve();
      const wake = () => {
        this.#timers.delete(timer);
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      const timer = { at: this.#now + ms, wake };
      this.#timers.add(timer);
      signal?.addEventListener("abort", wake);
    });

  /** Fires the timers in order, and lets promises settle after each. */
  async advance(ms: number) {
    const end = this.#now + ms;
    for (;;) {
      await settle();
      const [next] = [...this.#timers].filter(({ at }) => at <= end).sort((a, b) => a.at - b.at);
      if (!next) break;
      this.#now = Math.max(this.#now, next.at);
      next.wake();
    }
    this.#now = end;
  }

  /** Time passes while nothing runs, as in a suspended process. */
  jump(ms: number) {
    this.#now += ms;
  }
}
