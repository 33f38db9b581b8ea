import { expect, it } from "vitest";
import { showProgress } from "./wait-progress.ts";

function run(isTTY: boolean) {
  const written: string[] = [];
  const sleepers: (() => void)[] = [];
  const clock = {
    now: () => 0,
    monotonic: () => 0,
    random: () => 0,
    sleep: () => new Promise<void>((wake) => sleepers.push(wake)),
  };
  const progress = showProgress({ isTTY, columns: 40, write: (text: any) => written.push(text) > 0 }, clock);
  progress.update({
    met: 1,
    needed: 2,
    next: { object: "pods/a", namespace: "shop", reason: "Ready is False, at length" },
  });
  return { written, progress, tick: async () => sleepers.shift()?.() };
}

it("redraws one line that fits the terminal, and erases it", async () => {
  const { written, progress, tick } = run(true);
  await tick();
  progress.clear();
  await tick();
  expect(written).toEqual(["\r\x1b[K[1s] 1 of 2 met; pods/a: Ready is False", "\r\x1b[K"]);
});

it("writes nothing to a pipe", async () => {
  const { written, progress, tick } = run(false);
  await tick();
  progress.clear();
  expect(written).toEqual([]);
});
