/** Time and chance are injected, so that a simulation can replay a run from its seed. */
export interface Clock {
  /** Milliseconds since the epoch. It can be wrong, and can step either way, so use it only to date things. */
  now(): number;
  /** Milliseconds since some fixed moment. It never steps, so deadlines and durations use it. */
  monotonic(): number;
  /** Resolves after the delay, or as soon as the signal aborts. It never rejects. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** In `[0, 1)`. */
  random(): number;
}

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  random: () => Math.random(),
  sleep: (ms, signal) =>
    new Promise((resolve) => {
      if (signal?.aborted) return resolve();
      const timer = setTimeout(wake, ms);
      signal?.addEventListener("abort", wake);
      function wake(): void {
        clearTimeout(timer);
        signal?.removeEventListener("abort", wake);
        resolve();
      }
    }),
};

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function isoTime(ms: number): string {
  return new Date(ms).toISOString();
}
