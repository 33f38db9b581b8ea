import { DAY, SECOND } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import type { KubeObject } from "@spoor/core/objects/object";
import { typeOf } from "@spoor/core/objects/resource";
import { parseDuration } from "@spoor/core/general/time";
import { ApiError } from "../api-error.ts";
import type { Connection } from "../connection.ts";
import { interleave } from "../interleave.ts";
import { mirror, type MirrorStep } from "../mirror.ts";
import { Goal, type GoalOptions } from "./goal.ts";
import { checkTarget, type ScopedSubject, subjectsOf, type WaitTarget } from "./subjects.ts";
import { Tally, type Unmet } from "./tally.ts";
import { failedError, unmetError } from "./wait-error.ts";

export interface WaitSettings extends GoalOptions {
  /** Milliseconds, or a duration such as `2m`. By default 30 s. 0 looks once, and less than 0 is a week. */
  timeout?: number | string | undefined;
  /** Ends once this many objects meet the condition. By default all that match have to, and at least one. */
  count?: number | undefined;
  /** Fails at once, as kubectl does, when there is no such object yet. */
  mustExist?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

export interface Progress {
  met: number;
  needed: number;
  /** One of the objects that are still waited for. */
  next: Unmet | undefined;
}

/** A timer cannot be set for longer. */
const MAX_TIMEOUT_MS = 24 * DAY;

/** Gives the objects as they were when they met the condition. Rejects with a `WaitError` if they do not. */
export async function waitFor(
  connection: Connection,
  targets: readonly WaitTarget[],
  settings: WaitSettings,
  onProgress?: (progress: Progress) => void,
): Promise<KubeObject[]> {
  const goal = new Goal(settings);
  const timeoutMs = timeoutOf(settings.timeout);
  const tally = new Tally(goal, countOf(settings.count, goal, targets));
  targets.forEach(checkTarget);
  const mustExist = settings.mustExist && !goal.wants("create") && !goal.wants("delete");
  const isInstant = timeoutMs === 0;

  settings.signal?.throwIfAborted();
  const end = new AbortController();
  const stop = (): void => end.abort();
  settings.signal?.addEventListener("abort", stop);
  if (!isInstant) void connection.clock.sleep(timeoutMs, end.signal).then(stop);

  const troubles = new Map<ScopedSubject, unknown>();
  let isListed = false;
  try {
    const subjects = await subjectsOf(connection, targets, goal, end.signal);
    tally.keepOrderOf(subjects);
    const unlisted = new Set(subjects);
    const isOver = (): boolean => {
      if (tally.failure) throw failedError(tally.failure);
      return unlisted.size === 0 && tally.isDone;
    };
    for await (const [subject, step] of stepsOf(connection, subjects, end.signal)) {
      troubles.delete(subject);
      if (step.step === "failure") {
        if (isInstant) throw step.error;
        troubles.set(subject, step.error);
      } else if (step.step === "transitions") {
        for (const transition of step.transitions) {
          tally.apply(subject, transition);
          // Halfway through a list, an object that is unmet may be yet to come.
          if (transition.source === "watch" && isOver()) return tally.objects();
        }
      } else if (step.step === "listed") {
        const [absent] = tally.noteAbsent(subject);
        if (mustExist && absent) throw notFound(subject, absent);
        unlisted.delete(subject);
        const isFirstView: boolean = !isListed && unlisted.size === 0;
        isListed ||= isFirstView;
        if (isOver()) return tally.objects();
        if (isFirstView && mustExist && tally.met === 0 && tally.unmet().next().done) throw noMatches();
        if (isFirstView && isInstant) break;
      }
      if (isListed) onProgress?.({ met: tally.met, needed: tally.needed, next: tally.unmet().next().value });
    }
  } catch (error) {
    if (!end.signal.aborted) throw error;
  } finally {
    settings.signal?.removeEventListener("abort", stop);
    stop();
  }
  settings.signal?.throwIfAborted();
  throw unmetError(tally, goal, { isInstant, isListed, trouble: [...troubles.values()][0] });
}

function stepsOf(
  { api, clock }: Connection,
  subjects: ScopedSubject[],
  signal: AbortSignal,
): AsyncIterable<[ScopedSubject, MirrorStep]> {
  const sources = subjects.map(
    (subject) =>
      async function* (signal: AbortSignal): AsyncGenerator<[ScopedSubject, MirrorStep]> {
        const wants = (key: string): boolean => subject.keys?.has(key) ?? true;
        for await (const step of mirror(api, subject, { clock, signal, wants })) yield [subject, step];
      },
  );
  return interleave(sources, signal);
}

function timeoutOf(timeout: number | string = 30 * SECOND): number {
  if (Number.isNaN(timeout)) throw new SpoorError("invalid", "the timeout is not a number");
  const isNegative = String(timeout).startsWith("-");
  const ms = typeof timeout === "number" ? timeout : parseDuration(timeout.slice(isNegative ? 1 : 0));
  return isNegative && ms !== 0 ? 7 * DAY : Math.min(ms, MAX_TIMEOUT_MS);
}

function countOf(count: number | undefined, goal: Goal, targets: readonly WaitTarget[]): number | undefined {
  if (count === undefined) return undefined;
  if (!Number.isInteger(count) || count < 1) {
    throw new SpoorError("invalid", "the count must be a whole number, 1 or more");
  }
  if (goal.wants("delete") || (targets.every(({ name }) => name !== undefined) && count > targets.length)) {
    throw new SpoorError("invalid", `a count of ${count} does not fit this wait`, {
      hint: "A count is the least number of a selector's matches that must exist and meet the condition.",
    });
  }
  return count;
}

function notFound({ resource }: ScopedSubject, { object }: Unmet): ApiError {
  const name = object.slice(object.indexOf("/") + 1);
  return new ApiError(404, { reason: "NotFound", message: `${typeOf(resource)} "${name}" not found` });
}

function noMatches(): SpoorError {
  return new SpoorError("not-found", "no matching resources found");
}
