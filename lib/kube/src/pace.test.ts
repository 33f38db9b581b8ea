import { expect, it } from "vitest";
import { paced } from "./pace.ts";

/** Reads events that arrive at these times, each taking `workMs`. Gives the wake-ups, and how late each event was read. */
async function read(arrivals, workMs = 0) {
  let [now, idleMs, wakeUps] = [0, 0, 0];
  async function sleep(ms) {
    [now, idleMs, wakeUps] = [now + ms, idleMs + ms, wakeUps + 1];
  }
  async function* socket() {
    for (const at of arrivals) {
      if (at > now) await sleep(at - now);
      yield [at];
    }
  }
  const events = [];
  const delays = [];
  for await (const [at] of paced(socket(), { now: () => now, sleep }, () => idleMs)) {
    events.push(at);
    delays.push(now - at);
    now += workMs;
  }
  expect(events).toEqual(arrivals);
  return { wakeUps, worstMs: Math.round(Math.max(...delays)), endedAt: now };
}

const every = (gapMs, count, from = 0) => Array.from({ length: count }, (_, i) => from + (i + 1) * gapMs);

it("delays neither a steady trickle nor one rollout's burst", async () => {
  expect(await read(every(50, 1000))).toMatchObject({ worstMs: 0 });
  expect(await read(every(2, 80))).toMatchObject({ worstMs: 0 });
});

it("wakes far less often for a busy watch, and is at most 100 ms late", async () => {
  const { wakeUps, worstMs } = await read(every(10, 6000));
  expect(wakeUps).toBeLessThan(1500);
  expect(worstMs).toBeLessThanOrEqual(100);
});

it("does not rest in a backlog", async () => {
  expect(await read(every(0, 5000), 1)).toMatchObject({ wakeUps: 0, endedAt: 5000 });
});

it("reads at once again when the watch has calmed down", async () => {
  const busy = every(10, 1000);
  const [before, after] = [await read(busy), await read([...busy, ...every(5, 20, 30_000)])];
  expect(after.wakeUps - before.wakeUps).toBe(20);
});
