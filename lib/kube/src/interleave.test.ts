import { expect, it } from "vitest";
import { interleave } from "./interleave.ts";

it("closes every source when the consumer leaves, also those paused at an item", async () => {
  const closed: string[] = [];
  const source = (name: string) =>
    async function* () {
      try {
        for (;;) yield name;
      } finally {
        closed.push(name);
      }
    };
  const seen = [];
  for await (const name of interleave([source("a"), source("b")])) if (seen.push(name) === 4) break;
  expect(seen).toEqual(["a", "b", "a", "b"]);
  await expect.poll(() => closed.sort()).toEqual(["a", "b"]);
});

it("ends on abort while a source is silent", async () => {
  const abort = new AbortController();
  async function* silent() {
    yield await new Promise(() => {});
  }
  const next = interleave([silent], abort.signal).next();
  abort.abort();
  expect((await next).done).toBe(true);
});
