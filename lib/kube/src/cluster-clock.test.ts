import { DAY, HOUR } from "@spoor/core/general/clock";
import { expect, it } from "vitest";
import { ClusterClock } from "./cluster-clock.ts";

const START = Date.parse("2026-03-02T10:00:00.400Z");
const { signal } = new AbortController();

/** The API server keeps true time, and tells it in whole seconds. */
function world(aheadMs: number, tellsTime = true) {
  const state = { elapsed: 0, aheadMs, questions: 0 };
  const trueTime = () => START + state.elapsed;
  const machine = {
    now: () => trueTime() + state.aheadMs,
    monotonic: () => state.elapsed,
    random: () => 0,
    sleep: async () => {},
  };
  const time = async () => {
    state.questions += 1;
    state.elapsed += 20;
    return tellsTime ? Math.floor(trueTime() / 1000) * 1000 : undefined;
  };
  const clock = new ClusterClock({ time }, machine);
  return { state, clock, error: () => Math.abs(clock.now() - trueTime()) };
}

it.each([0, 1500, -1500])("keeps the machine's finer time when it is %i ms ahead", async (aheadMs) => {
  const { clock, error } = world(aheadMs);
  await clock.settle(signal);
  expect([clock.skewMs, error()]).toEqual([0, Math.abs(aheadMs)]);
});

it.each([30 * DAY, -HOUR, 5000])(
  "follows the API server when the machine is %i ms ahead",
  async (aheadMs) => {
    const { clock, error } = world(aheadMs);
    await clock.settle(signal);
    expect(error()).toBeLessThan(1000);
    expect(Math.abs(clock.skewMs! - aheadMs)).toBeLessThan(1000);
  },
);

it("does not believe a step until it has asked again", async () => {
  const { state, clock, error } = world(0);
  await clock.settle(signal);
  await clock.settle(signal);
  state.aheadMs = -HOUR;
  expect([error(), clock.skewMs, state.questions]).toEqual([0, undefined, 1]);
  await clock.settle(signal);
  expect([error(), clock.skewMs, state.questions]).toEqual([0, -HOUR, 2]);
});

it("believes the step of a machine that has slept, during which the monotonic clock stood still", async () => {
  const slept = { ms: 0 };
  const machine = { now: () => START + slept.ms, monotonic: () => 0, random: () => 0, sleep: async () => {} };
  const clock = new ClusterClock({ time: async () => START + slept.ms }, machine);
  await clock.settle(signal);
  slept.ms = 8 * HOUR;
  await clock.settle(signal);
  expect([clock.now(), clock.skewMs]).toEqual([START + 8 * HOUR, 0]);
});

it("keeps the machine's time if the server tells none", async () => {
  const { clock, error } = world(HOUR, false);
  await clock.settle(signal);
  expect([clock.skewMs, error()]).toEqual([0, HOUR]);
});

it.each([
  ["asks again after an answer that a pause has held up", [DAY], 0],
  ["settles although every answer is slow", [3000, 3000, 3000, 3000], 1],
])("%s", async (_, delays, unused) => {
  let elapsed = 0;
  const machine = {
    now: () => START + elapsed + 3 * DAY,
    monotonic: () => elapsed,
    random: () => 0,
    sleep: async () => {},
  };
  const time = async () => START + (elapsed += delays.shift() ?? 20);
  const clock = new ClusterClock({ time }, machine);
  await clock.settle(signal);
  expect(Math.abs(clock.now() - START - elapsed)).toBeLessThanOrEqual(2000);
  expect(delays).toHaveLength(unused);
});
