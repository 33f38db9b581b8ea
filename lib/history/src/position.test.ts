import { emptyHead } from "@spoor/archive/head";
import fc from "fast-check";
import { expect, it } from "vitest";
import { packSequences, unpackSequences } from "./packed-sequences.ts";
import { Position } from "./position.ts";

const cluster = (name: string, sequence: number, number?: number) => ({
  head: { ...emptyHead(name), sequence, number },
});
const fleetOf = (count: number, sequence: number) =>
  Array.from({ length: count }, (_, i) => cluster(`cluster-${i}`, sequence + i, i + 1));
const resumed = (text: string, clusters: ReturnType<typeof fleetOf>) => {
  const position = Position.parse(text, clusters);
  return clusters.map(({ head }) => position.sequenceIn(head));
};

it("unpacks what it packs", () => {
  const entries = fc.uniqueArray(
    fc.tuple(
      fc.integer({ min: 1, max: 3000 }),
      fc.maxSafeNat().map((n) => n >>> 1),
    ),
    {
      selector: ([number]) => number,
    },
  );
  fc.assert(
    fc.property(entries, (list) => {
      expect(unpackSequences(packSequences(new Map(list)))).toEqual(new Map(list));
    }),
  );
});

it("fits a thousand clusters of a billion changes each into 7 KB", () => {
  expect(Position.latest(fleetOf(1000, 1e9)).toString().length).toBeLessThan(7000);
});

it("keeps each cluster's place while the fleet grows, shrinks, and gets its numbers", () => {
  const views = fc.array(fc.record({ from: fc.nat(150), to: fc.nat(300), numbered: fc.nat(300) }), {
    minLength: 1,
  });
  fc.assert(
    fc.property(views, (steps) => {
      const places = new Map<string, number>();
      let [text, numbered] = ["p", 0];
      for (const [step, view] of steps.entries()) {
        // A head never loses its number, but it can be unreadable for a while.
        numbered = Math.max(numbered, view.numbered);
        const clusters = Array.from({ length: 300 }, (_, i) =>
          cluster(`c${i}`, 0, i < numbered ? i + 1 : undefined),
        ).slice(view.from, view.to);
        expect(resumed(text, clusters)).toEqual(clusters.map(({ head }) => places.get(head.cluster) ?? 0));
        const position = Position.parse(text, clusters);
        for (const [i, { head }] of clusters.entries()) {
          position.move(head, step + i);
          places.set(head.cluster, step + i);
        }
        text = position.toString();
      }
    }),
  );
});

it("repeats changes, and skips none, if a copied cluster brings a number that is taken", () => {
  const fleet = fleetOf(200, 50);
  const places = resumed(Position.latest(fleet).toString(), [cluster("copied", 99, 1), ...fleet]);
  expect(places.slice(0, 3)).toEqual([0, 0, 51]);
});

it.each(["", "q", "p.short", "p.~g", "p.~A", "p.~B!", `p.~${"_".repeat(20)}B`])("refuses %j", (text) => {
  expect(() => Position.parse(text, [])).toThrow("not one that Spoor gave");
});
