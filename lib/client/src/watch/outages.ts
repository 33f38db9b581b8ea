import type { Clock } from "@spoor/core/general/clock";
import { messageOf } from "@spoor/core/general/errors";
import { formatDuration } from "@spoor/core/render/duration";
import type { Recovery } from "@spoor/kube/api-error";
import type { Notify } from "./notice.ts";

interface Outage {
  since: number;
  scopes: Set<object>;
}

/** Tells of each outage once, however many watches it breaks and however often they retry. */
export class Outages {
  readonly #open = new Map<string, Outage>();
  readonly #clock: Clock;
  readonly #notify: Notify;

  constructor(clock: Clock, notify: Notify) {
    this.#clock = clock;
    this.#notify = notify;
  }

  failed(scope: object, type: string, error: unknown, recovery: Recovery): void {
    if ([...this.#open.values()].some(({ scopes }) => scopes.has(scope))) return;
    // A type that is forbidden or gone may stay so, and must not hide the news about the others.
    const subject = recovery === "retry" || recovery === "relist" ? "the cluster" : type;
    if (this.#open.get(subject)?.scopes.add(scope)) return;
    this.#open.set(subject, { since: this.#clock.monotonic(), scopes: new Set([scope]) });
    const reason = { relist: "the watch has expired", rediscover: "it is no longer served" }[
      recovery as string
    ];
    this.#notify({ type: "away", message: `away from ${subject}: ${reason ?? messageOf(error)}; retrying` });
  }

  recovered(scope: object): void {
    for (const [subject, { since, scopes }] of this.#open) {
      if (!scopes.delete(scope) || scopes.size > 0) continue;
      this.#open.delete(subject);
      const time = formatDuration(this.#clock.monotonic() - since);
      this.#notify({ type: "back", message: `reconnected to ${subject}, after ${time} away` });
    }
  }
}
