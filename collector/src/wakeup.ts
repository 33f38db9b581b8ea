import type { Clock } from "@spoor/core/general/clock";

/** Lets one loop sleep until a deadline, or until it is needed. A call made while it is busy is not lost. */
export class Wakeup {
  #isPending = false;
  #interrupt: (() => void) | undefined;

  wake(): void {
    this.#isPending = true;
    this.#interrupt?.();
  }

  /** True if `wake` ended the wait. */
  async wait(clock: Clock, ms: number, signal: AbortSignal): Promise<boolean> {
    if (!this.#isPending && !signal.aborted) {
      const timer = ms === Infinity ? undefined : new AbortController();
      let interrupt = (): void => {};
      await new Promise<void>((resolve) => {
        this.#interrupt = interrupt = resolve;
        signal.addEventListener("abort", interrupt);
        if (timer) void clock.sleep(ms, timer.signal).then(resolve);
      });
      signal.removeEventListener("abort", interrupt);
      // Without a reason, each abort would build an exception with a stack trace.
      timer?.abort("awake");
    }
    const wasWoken = this.#isPending;
    this.#isPending = false;
    return wasWoken;
  }
}
