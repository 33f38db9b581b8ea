/** Fuzzes every parser. `SEED` and `RUNS` explore further. `fuzz.test.ts` runs it under a cap on memory and time. */
import { isKind } from "@spoor/core/general/errors";
import { seeded } from "@spoor/core/testing/objects";
import fc from "fast-check";
import { mutated } from "./mutate.ts";
import { TARGETS } from "./targets.ts";

for (const [name, target] of Object.entries(TARGETS)) {
  // If the cap ends the process, the last line says where it was.
  console.log(`${name}, seed ${seeded.seed}`);
  const property = fc.asyncProperty(mutated(target.samples), async (text) => {
    try {
      await target.run(text);
    } catch (error) {
      if (!isKind(error, "invalid")) throw error;
    }
    if ("polluted" in {}) throw new Error("Object.prototype was written to");
  });
  const { failed, counterexample, errorInstance } = await fc.check(property, {
    ...seeded,
    numRuns: Math.ceil((3 * seeded.numRuns) / (target.cost ?? 1)),
    endOnFailure: true,
  });
  if (!failed) continue;
  console.error(`${name} failed on ${JSON.stringify(counterexample![0].slice(0, 1500))}`, errorInstance);
  process.exitCode = 1;
}
