import {
  type Definitions,
  REPORT_INTERVAL_MS,
  type ReportRecord,
  type SourceStatus,
} from "@spoor/core/changes/record";
import { SECOND } from "@spoor/core/general/clock";
import type { Logger } from "@spoor/core/general/logger";
import { describeSkew } from "@spoor/core/render/duration";
import type { ClusterClock } from "@spoor/kube/cluster-clock";
import type { Outbox } from "./outbox.ts";
import type { ScopeSet } from "./scope-set.ts";
import { createStatusLog } from "./status-log.ts";
import { Wakeup } from "./wakeup.ts";

/** Scopes fail and recover together, and should share a report and a log message. */
const DEBOUNCE_MS = SECOND;

export interface ReporterOptions {
  cluster: string;
  scopes: ScopeSet;
  outbox: Outbox;
  clock: ClusterClock;
  logger: Logger;
  isCustom(type: string): boolean;
  definitionsBesides(types: ReadonlySet<string>): Definitions | undefined;
  evidence: (() => SourceStatus[]) | undefined;
}

/** Tells the archive and the log how the collector stands: whenever that changes, and at a fixed interval. */
export class Reporter {
  readonly #options: ReporterOptions;
  readonly #news = new Wakeup();
  readonly #logStatus: ReturnType<typeof createStatusLog>;
  /** Until the first lists are in, every scope is about to change its state, which is no news. */
  #isReady = false;
  #lastReported: string | undefined;
  #wasSkewed = false;

  constructor(options: ReporterOptions) {
    this.#options = options;
    this.#logStatus = createStatusLog(options.cluster, options.logger);
  }

  /** Reports within a second or so, if there is news. */
  soon(): void {
    this.#news.wake();
  }

  ready(): void {
    this.#isReady = true;
    this.#report("if news");
  }

  /** The last record of the run. Call it once the scopes have stopped. */
  stopped(): void {
    this.#report("last");
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock, outbox } = this.#options;
    let dueAt = clock.monotonic() + REPORT_INTERVAL_MS;
    for (;;) {
      if (await this.#news.wait(clock, dueAt - clock.monotonic(), signal))
        await clock.sleep(DEBOUNCE_MS, signal);
      await outbox.room(signal);
      if (signal.aborted) return;
      const isDue = clock.monotonic() >= dueAt;
      if (isDue) dueAt = clock.monotonic() + REPORT_INTERVAL_MS;
      this.#report(isDue ? "periodic" : "if news");
    }
  }

  #report(occasion: "if news" | "periodic" | "last"): void {
    const { scopes, outbox, clock } = this.#options;
    const content = this.#content();
    const summary = JSON.stringify([
      content.scopes,
      content.evidence?.map(({ lastAt, silent }) => [Boolean(lastAt), silent]),
      Boolean(content.definitions),
      Boolean(content.clockSkewMs),
    ]);
    // Without its bookmark, a quiet type's next gap would seem to have begun at its last change.
    if (occasion !== "if news")
      for (const scope of scopes.collectors) scope.sendBookmark({ evenIfIdle: true });
    else if (!this.#isReady || summary === this.#lastReported) return;
    this.#lastReported = summary;
    this.#logStatus(content.scopes);
    this.#logSkew();
    const time = clock.now();
    outbox.push({
      record: "report",
      ...content,
      ...(occasion === "last" && { stopped: true }),
      opened: time,
      time,
    });
  }

  #content(): Pick<ReportRecord, "scopes" | "evidence" | "definitions" | "clockSkewMs"> {
    const options = this.#options;
    const scopes = options.scopes.collectors.map(({ status }) =>
      options.isCustom(status.type) ? { ...status, custom: true } : status,
    );
    const definitions = options.definitionsBesides(new Set(scopes.map(({ type }) => type)));
    return {
      scopes,
      evidence: options.evidence?.().map((status) => byClusterClock(status, options.clock.skewMs ?? 0)),
      definitions,
      clockSkewMs: options.clock.skewMs || undefined,
    };
  }

  #logSkew(): void {
    const { cluster, clock, logger } = this.#options;
    const { skewMs } = clock;
    if (skewMs === undefined || this.#wasSkewed === (skewMs !== 0)) return;
    this.#wasSkewed = skewMs !== 0;
    if (skewMs === 0)
      return logger.info({ cluster }, "this machine's clock agrees with the API server's again");
    const hint = "Set the clock that is wrong. Until then, changes are dated by the API server's.";
    logger.warn({ cluster, hint }, `this machine's clock is ${describeSkew(skewMs)}`);
  }
}

/** A source keeps its times by this machine's clock. */
function byClusterClock(status: SourceStatus, skewMs: number): SourceStatus {
  const { since, lastAt } = status;
  return { ...status, since: since - skewMs, ...(lastAt !== undefined && { lastAt: lastAt - skewMs }) };
}
