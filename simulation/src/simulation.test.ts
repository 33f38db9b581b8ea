import { writeFileSync } from "node:fs";
import { ALL_KEYS } from "@spoor/core/changes/key-range";
import { describe, expect, it } from "vitest";
import { type Sabotage, simulate } from "./simulate.ts";
import { FAULTS } from "./world.ts";

const FIRST = Number(process.env.SPOOR_SIMULATION_FIRST_SEED ?? 1);
const COUNT = Number(process.env.SPOOR_SIMULATION_SEEDS ?? 200);
const TRACE_FILE = process.env.SPOOR_SIMULATION_TRACE;
const CI_SEEDS = 200;

const seedsFrom = (first: number, count: number) => Array.from({ length: count }, (_, i) => first + i);

it(`keeps its invariants for ${COUNT} seeds from ${FIRST}`, { timeout: 60_000 + COUNT * 2000 }, async () => {
  const seen = new Set<string>();
  const failures: string[] = [];
  for (const seed of seedsFrom(FIRST, COUNT)) {
    const { violations, trace, struck, archived } = await simulate(seed);
    if (TRACE_FILE) writeFileSync(TRACE_FILE, trace.join("\n"));
    failures.push(...violations.map((violation) => `seed ${seed}: ${violation}`));
    for (const fault of struck) seen.add(fault);
    for (const { reason } of archived.gaps) seen.add(reason);
    if (archived.head.catalog) seen.add("sealing");
    if (trace.some((line) => line.includes(" delete fresh"))) seen.add("garbage collection");
  }
  const replay = "SPOOR_SIMULATION_FIRST_SEED=<seed> SPOOR_SIMULATION_SEEDS=1 SPOOR_SIMULATION_TRACE=<file>";
  expect(failures, `replay one with ${replay}`).toEqual([]);

  // A simulation in which nothing happens would pass too.
  const wanted = [
    ...FAULTS,
    "not watched",
    "records lost",
    "rebuilt",
    "late",
    "sealing",
    "garbage collection",
  ];
  if (COUNT >= CI_SEEDS) expect(wanted.filter((one) => !seen.has(one))).toEqual([]);
});

it.each(seedsFrom(FIRST, 5))("replays seed %i identically", async (seed) => {
  const [first, second] = [await simulate(seed), await simulate(seed)];
  expect(second.trace).toEqual(first.trace);
  expect(second.archived.rows).toEqual(first.archived.rows);
});

/** Rewrites each record on its way, or drops it. */
function carrying(rewrite: (record: any) => any): Sabotage {
  return { carry: (records) => records.map(rewrite).filter(Boolean) };
}

const WITHOUT: [rule: string, invariant: RegExp, sabotage: Sabotage][] = [
  [
    "the conditional swap of the head",
    /^(lost|damaged)/,
    {
      store: (store) => ({
        ...store,
        replace: async (key, bytes) => store.replace(key, bytes, (await store.get(key))!.version),
      }),
    },
  ],
  [
    "a file being stored before the head names it",
    /^damaged/,
    {
      store: (store) => ({
        ...store,
        create: (key, bytes) =>
          key.startsWith("changes/") ? Promise.resolve("1") : store.create(key, bytes),
      }),
    },
  ],
  [
    "a send being durable once it is acknowledged",
    /^lost: .* could still be read/,
    carrying((record) => (record.record === "event" && record.rv.endsWith("7") ? undefined : record)),
  ],
  ["`prev`, which shows a hole", /^lost: .* in no gap/, carrying((record) => ({ ...record, prev: "0" }))],
  ["a page's range", /^invented: .* still there/, carrying((record) => ({ ...record, range: ALL_KEYS }))],
  ["the cluster's uid", /^(doubled|invented)/, carrying((record) => ({ ...record, clusterUid: undefined }))],
  [
    "`notBefore`, which marks a change as late",
    /^invented: .* wrong time/,
    carrying((record) => ({ ...record, notBefore: undefined })),
  ],
  [
    "the empty page for a deleted CRD",
    /^stale/,
    carrying((record) =>
      record.type?.startsWith("widgets") && record.snapshots?.length === 0 ? undefined : record,
    ),
  ],
];

describe("the simulation fails without", () => {
  it.each(WITHOUT)("%s", { timeout: 300_000 }, async (_, invariant, sabotage) => {
    for (const seed of seedsFrom(1, CI_SEEDS)) {
      const { violations } = await simulate(seed, sabotage);
      if (violations.some((violation) => invariant.test(violation))) return;
    }
    expect.fail(`${CI_SEEDS} seeds did not break ${invariant}`);
  });
});
