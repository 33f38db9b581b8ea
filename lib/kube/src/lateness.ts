import { type Clock, SECOND } from "@spoor/core/general/clock";
import { compareVersions } from "@spoor/core/objects/resource-version";

/** After this long without reading, the time at which an event arrives no longer tells when it happened. */
export const LATE_MS = 10 * SECOND;

/** Knows how far a reader of one watch is behind the cluster. */
export class Lateness {
  /** Whatever has not been read yet happened after this. */
  currentAt: number;
  /** Events up to this version are a backlog. */
  #backlogEnd: string | undefined;
  /** The time that the consumer has taken and the watch has not yet made up for. */
  #lagMs = 0;

  constructor(currentAt: number) {
    this.currentAt = currentAt;
  }

  /** The cluster has reached `rv`. If we were away, all up to there is a backlog. */
  probed(rv: string, now: number): void {
    this.#backlogEnd = now - this.currentAt > LATE_MS ? rv : undefined;
    this.#lagMs = 0;
  }

  /** Notes how long the consumer took over a batch, and how long the next took to come. True calls for a probe. */
  stalled(busyMs: number, waitedMs: number): boolean {
    const lagMs = this.#lagMs + busyMs;
    this.#lagMs = Math.max(0, lagMs - waitedMs);
    return lagMs > LATE_MS;
  }

  /** Notes an event, and gives its `notBefore` if it is late. */
  received(rv: string, time: number): number | undefined {
    if (this.#backlogEnd !== undefined && compareVersions(rv, this.#backlogEnd) <= 0) return this.currentAt;
    this.#backlogEnd = undefined;
    this.currentAt = Math.max(this.currentAt, time - this.#lagMs);
    return undefined;
  }
}

/** Notices that the whole process stood still, as on a laptop that slept. A watch cannot tell that from quiet. */
export class PauseDetector {
  readonly #clock: Clock;
  #tickAt: number;
  #resumedAt = -Infinity;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.#tickAt = clock.now();
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      this.#tick();
      await this.#clock.sleep(LATE_MS / 2, signal);
    }
  }

  pausedSince(time: number): boolean {
    this.#tick();
    return this.#resumedAt > time;
  }

  #tick(): void {
    const now = this.#clock.now();
    if (now - this.#tickAt > LATE_MS) this.#resumedAt = now;
    this.#tickAt = now;
  }
}
