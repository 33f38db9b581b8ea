import type { HeadEntry } from "@spoor/archive/head-cache";
import type { Clock } from "@spoor/core/general/clock";

/**
 * Tells from listings alone which heads are moving. Some processor is at work on such a cluster, so the others need
 * not fetch its head, which in a large fleet would cost more than the commits do.
 */
export class HeadWatch {
  readonly #clock: Clock;
  readonly #seen = new Map<string, { version: string | undefined; movedAt: number }>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** `moved` differ from the listing before. `still` have not been seen to move for this long. */
  sort(listing: readonly HeadEntry[], stillMs: number): { moved: HeadEntry[]; still: HeadEntry[] } {
    const now = this.#clock.monotonic();
    const moved = listing.filter(({ key, version }) => (this.#seen.get(key)?.version ?? version) !== version);
    for (const { key, version } of moved) this.#seen.set(key, { version, movedAt: now });
    for (const { key, version } of listing)
      if (!this.#seen.has(key)) this.#seen.set(key, { version, movedAt: -Infinity });
    return { moved, still: listing.filter(({ key }) => now - this.#seen.get(key)!.movedAt >= stillMs) };
  }
}
