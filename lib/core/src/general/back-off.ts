import type { Clock } from "./clock.ts";

/** The wait after `failures` failures in a row. Jittered, so that those who failed together do not retry together. */
export function backOffMs(clock: Clock, failures: number, firstMs: number, maxMs: number): number {
  return Math.min(maxMs, firstMs * 2 ** (failures - 1)) * (0.5 + clock.random() / 2);
}
