import fc from "fast-check";
import { SpoorError } from "../general/errors.ts";
import type { Json, JsonObject } from "../general/json.ts";
import type { KubeObject } from "../objects/object.ts";

export function objectOf(body: JsonObject = {}, metadata: JsonObject = {}): KubeObject {
  return {
    apiVersion: "v1",
    kind: "Thing",
    ...body,
    metadata: { name: "web", namespace: "shop", ...metadata },
  };
}

/** The `SpoorError` that a call throws. */
export function failureOf(call: () => unknown): SpoorError {
  try {
    call();
  } catch (error) {
    if (error instanceof SpoorError) return error;
    throw error;
  }
  throw new Error("the call did not fail");
}

const DEFAULT_RUNS = 1000;

/** The settings of every property test. A failure prints its seed, and `SEED` and `RUNS` explore further. */
export const seeded = {
  seed: Number(process.env.SEED ?? 1),
  numRuns: Number(process.env.RUNS ?? DEFAULT_RUNS),
};

/** The `numRuns` of a property that is too slow for the default. It grows in proportion to `RUNS`. */
export function scaledRuns(usual: number): number {
  return Math.ceil((usual * seeded.numRuns) / DEFAULT_RUNS);
}

const AWKWARD = [
  ...Array.from("ab01 .*[]=\"'\\/${}#:-?,|>!&%@~_e\n\n\t\r\x1b\x85\xa0\u2028\u202eé😀"),
  "\ud800",
  "true",
  "null",
];
export const awkwardText = fc.string({ unit: fc.constantFrom(...AWKWARD), maxLength: 8 });

const key = fc.oneof(
  fc.constantFrom("a", "b", "name", "type", "__proto__", "constructor", "a.b", ""),
  awkwardText,
);
const scalar = fc.oneof(
  fc.constantFrom<Json>(null, true, false, 0, 1, "1", "", 1.5, 1e-7, 2n ** 63n - 1n, 2n ** 63n - 2n),
  awkwardText,
);

export const { anyJson } = fc.letrec<{ anyJson: Json; mapping: JsonObject }>((tie) => {
  const named = fc.tuple(fc.constantFrom<Json>("a", "b", "c", "d", 1, "1", "x]= y"), tie("anyJson"));
  return {
    mapping: fc.array(fc.tuple(key, tie("anyJson")), { maxLength: 4 }).map(Object.fromEntries),
    anyJson: fc.oneof(
      { maxDepth: 4 },
      scalar,
      tie("mapping"),
      fc.array(tie("anyJson"), { maxLength: 4 }),
      fc.array(
        named.map(([name, value]) => ({ name, value })),
        { maxLength: 4 },
      ),
    ),
  };
});

/** A value and an edited copy. Two independent values would differ at the root, and test little. */
export const editedPair = fc
  .tuple(anyJson, fc.infiniteStream(fc.noBias(fc.nat(1000))), fc.infiniteStream(anyJson))
  .map(([value, dice, spares]): [Json, Json] => {
    const roll = (sides: number): number => dice.next().value % sides;
    function edit(old: Json): Json {
      if (roll(10) === 0) return spares.next().value;
      if (typeof old !== "object" || old === null) return old;
      if (!Array.isArray(old)) {
        const entries = Object.entries(old).filter(() => roll(6) > 0);
        const added = roll(4) === 0 ? [["new", spares.next().value]] : [];
        return Object.fromEntries([...entries.map(([name, child]) => [name, edit(child)]), ...added]);
      }
      const items = old.filter(() => roll(4) > 0).map((item) => (roll(2) ? edit(item) : item));
      while (roll(3) === 1 && items.length < 8)
        items.splice(roll(items.length + 1), 0, { name: `n${roll(9)}` });
      return roll(6) === 0 ? items.reverse() : items;
    }
    return [value, edit(value)];
  });
