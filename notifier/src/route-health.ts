import { backOffMs } from "@spoor/core/general/back-off";
import { type Clock, HOUR, MINUTE, SECOND } from "@spoor/core/general/clock";
import type { Logger } from "@spoor/core/general/logger";
import type { Failure } from "./deliver.ts";

const REFUSAL_RETRY_MS = HOUR;
const LONG_OUTAGE_MS = 10 * MINUTE;

/** A route's run of failures: when to try again, what to log, and when it counts as dead. */
export class RouteHealth {
  /** Why it cannot deliver: a refusal, or a long outage. */
  trouble: string | undefined;
  failures = 0;
  readonly #route: string;
  readonly #clock: Clock;
  readonly #logger: Logger;
  #run: { count: number; since: number; reason: string } | undefined;

  constructor(route: string, { clock, logger }: { clock: Clock; logger: Logger }) {
    this.#route = route;
    this.#clock = clock;
    this.#logger = logger;
  }

  /** Takes over the trouble that was stored, unless this process knows better. */
  recall(trouble: string | undefined): void {
    if (!this.#run) this.trouble = trouble;
  }

  recover(): void {
    if (this.#run) this.#logger.info({ route: this.#route }, "delivering again");
    this.#run = this.trouble = undefined;
  }

  /** Gives the monotonic time at which to try again. */
  fail(failure: Failure): number {
    const [route, now, earlier] = [this.#route, this.#clock.monotonic(), this.#run];
    const { reason } = failure;
    const run = { count: (earlier?.count ?? 0) + 1, since: earlier?.since ?? now, reason };
    this.#run = run;
    this.failures += 1;
    if (failure.next === "stop") {
      if (reason !== earlier?.reason)
        this.#logger.error({ route, reason, remedy: failure.remedy }, "the destination refuses messages");
      this.trouble = reason;
      return now + REFUSAL_RETRY_MS;
    }
    if (!earlier) this.#logger.warn({ route, reason }, "cannot deliver; retrying");
    if (now - run.since >= LONG_OUTAGE_MS) this.trouble = reason;
    return now + Math.max(failure.afterMs ?? 0, backOffMs(this.#clock, run.count, SECOND, MINUTE));
  }
}
