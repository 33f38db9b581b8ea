import RequestQueue from "kafkajs/src/network/requestQueue/index.js";
import { afterEach, expect, it, vi } from "vitest";
import "./kafkajs.ts";

afterEach(() => vi.useRealTimers());

it("arms a connection's timer only while there is something to wait for", () => {
  vi.useFakeTimers();
  const queue = new (RequestQueue as any)({});
  queue.checkPendingRequests();
  expect(vi.getTimerCount()).toBe(0);
  queue.throttledUntil = Date.now() + 100;
  queue.checkPendingRequests();
  expect(vi.getTimerCount()).toBe(1);
  vi.advanceTimersByTime(100);
  expect(vi.getTimerCount()).toBe(0);
});
