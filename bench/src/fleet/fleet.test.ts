import { expect, it } from "vitest";
import { fleetEvents } from "./fleet.ts";

const generate = (seed: number) => [...fleetEvents({ events: 2000, clusters: 2, appsPerCluster: 10, seed })];

it("gives the same events for the same seed only", () => {
  expect(generate(1)).toEqual(generate(1));
  expect(generate(1)[0]).not.toEqual(generate(2)[0]);
});

it("tells a possible history", () => {
  const events = generate(1);
  const live = new Set<string>();
  for (const [index, { time, type, json }] of events.entries()) {
    const { uid } = JSON.parse(json).metadata;
    expect(time).toBeGreaterThanOrEqual(events[index - 1]?.time ?? 0);
    expect(live.has(uid)).toBe(type !== "ADDED");
    if (type === "DELETED") live.delete(uid);
    else live.add(uid);
  }
  expect([events.length, new Set(events.map(({ type }) => type)).size]).toEqual([2000, 3]);
});
