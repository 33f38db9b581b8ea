import { DAY, HOUR, SECOND } from "@spoor/core/general/clock";
import type { World } from "./world.ts";

const ERRORS_MS = [20 * SECOND, HOUR, 3 * DAY, 30 * DAY];

/** Where a clock steps to. It is often right again, so that a wrong spell also ends in the middle of a storm. */
export function nextClockError(world: World, aheadMs: number): number {
  const next = aheadMs !== 0 && world.chance(0.6) ? 0 : world.pick(ERRORS_MS) * world.pick([1, -1]);
  world.log(`the clock is ahead by ${next}`);
  return next;
}
