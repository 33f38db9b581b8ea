import { expect, it } from "vitest";
import { createMemoryBus } from "./memory.ts";
import { busContract, consume } from "./testing/bus-contract.ts";
import { event } from "./testing/records.ts";

busContract(async () => {
  const bus = createMemoryBus();
  return { sink: bus, source: bus };
});

it("settles a send as its commit does, and groups the sends that arrive meanwhile", async () => {
  const bus = createMemoryBus();
  const commits: { keys: string[]; resolve(): void; reject(error: Error): void }[] = [];
  consume(bus, (messages) => {
    return new Promise((resolve, reject) =>
      commits.push({ keys: messages.map(({ key }) => key), resolve, reject }),
    );
  });
  const first = bus.send("a", [event(1)]);
  await expect.poll(() => commits.length).toBe(1);
  const later = Promise.all([bus.send("b", [event(1)]), bus.send("c", [event(1)])]);

  commits[0]!.reject(new Error("disk full"));
  await expect(first).rejects.toThrow("disk full");
  expect(commits[1]!.keys).toEqual(["b", "c"]);
  commits[1]!.resolve();
  await later;
});

it("refuses sends once nobody will commit them", async () => {
  const bus = createMemoryBus();
  await consume(bus).stop();
  await expect(bus.send("a", [event(1)])).rejects.toThrow("the processor has stopped");
});
