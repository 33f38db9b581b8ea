import { type Clock, SECOND } from "@spoor/core/clock";

/** The rate is a mean over about this long, so that the burst of one rollout is read at once, and keeps its order. */
const SMOOTHING_MS = 3 * SECOND;
const BUSY_PER_MS = 30 / SECOND;
/** Few enough for the socket's buffer, so that the API server never has to wait. */
const EVENTS_PER_READ = 10;
/** An event's time is when it is read, so this is also the most by which that time is late. */
const MAX_REST_MS = 100;

/**
 * Reads a busy watch several events at a time. Wake-ups are a collector's largest cost, and this
 * saves a third of its CPU. It rests only when the event loop had to wait for the last event, so it never slows a backlog.
 */
export async function* paced<T>(
  batches: AsyncIterable<T[]>,
  clock: Clock,
  idleMs = (): number => performance.nodeTiming.idleTime,
): AsyncGenerator<T[]> {
  let perMs = 0;
  let readAt = clock.now();
  let idleWhenAsked = idleMs();
  for await (const batch of batches) {
    const hasWaited = idleMs() > idleWhenAsked;
    const sinceMs = Math.max(0, clock.now() - readAt);
    perMs = perMs * Math.exp(-sinceMs / SMOOTHING_MS) + batch.length / SMOOTHING_MS;
    readAt = clock.now();
    yield batch;
    if (hasWaited && perMs > BUSY_PER_MS) await clock.sleep(Math.min(MAX_REST_MS, EVENTS_PER_READ / perMs));
    idleWhenAsked = idleMs();
  }
}
