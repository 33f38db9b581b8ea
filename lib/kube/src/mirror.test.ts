import fc from "fast-check";
import { scaledRuns } from "@spoor/core/testing/objects";
import { expect, it } from "vitest";
import { ApiError } from "./api-error.ts";
import type { ClusterApi, Item, WatchEvent } from "./cluster-api.ts";
import { mirror, type MirrorOptions, type MirrorStep, type Transition } from "./mirror.ts";
import { CONFIG_MAPS, createInstantClock, itemOf } from "./testing/fixtures.ts";

/** What happens between two lists. */
interface Round {
  /** The list that opens the round, in pages. An error cuts it short, and ends the round. */
  pages: (Item[] | Error)[];
  events?: WatchEvent[];
  /** How the watch ends. By default, its version has expired. */
  end?: Error;
  clusterUid?: string;
}

/** Mirrors a server that plays these rounds. */
async function play(rounds: Round[], wants?: MirrorOptions["wants"]) {
  const stop = new AbortController();
  let index = 0;
  function fail(error: Error): never {
    if (++index === rounds.length) stop.abort();
    throw error;
  }
  const api: ClusterApi = {
    discover: () => expect.unreachable(),
    probe: async () => ({ rv: "1000000", clusterUid: rounds[index]!.clusterUid }),
    async list(_, { after = "0" }) {
      const { pages } = rounds[index]!;
      const [page, next] = [pages[Number(after)]!, Number(after) + 1];
      if (page instanceof Error) fail(page);
      return { rv: "1", items: page, next: next < pages.length ? String(next) : undefined };
    },
    async watch() {
      const { events = [], end = new ApiError(410) } = rounds[index]!;
      return (async function* () {
        for (const event of events) yield [event];
        fail(end);
      })();
    },
  };
  const options = { clock: createInstantClock(), signal: stop.signal, wants };
  const steps: MirrorStep[] = [];
  for await (const step of mirror(api, { resource: CONFIG_MAPS }, options)) steps.push(step);
  const transitions = steps.flatMap((step) => (step.step === "transitions" ? step.transitions : []));
  return { steps, transitions, story: transitions.map(describeTransition) };
}

function describeTransition({ source, key, before, after, deleted }: Transition): string {
  const valueOf = (snapshot: any) => snapshot?.object.data.value ?? "nothing";
  return `${source} ${key}: ${valueOf(before)} to ${deleted ? `deleted as ${valueOf(after)}` : valueOf(after)}`;
}

const [a, b, c] = [itemOf("n/a", 1, "a1"), itemOf("n/b", 2, "b1"), itemOf("n/c", 3, "c1")];

it("gives only what differs after an outage, and a deletion with the last state known", async () => {
  const edit = itemOf("n/c", 4, "c2");
  const { story, transitions } = await play([
    {
      pages: [[a, b], [c]],
      events: [
        { type: "BOOKMARK", rv: "3" },
        { type: "MODIFIED", ...edit },
      ],
    },
    { pages: [[a], [itemOf("n/b", 5, "b2"), itemOf("n/d", 6, "d1")]] },
  ]);
  expect(story.slice(3)).toEqual([
    "watch n/c: c1 to c2",
    "later-list n/b: b1 to b2",
    "later-list n/d: nothing to d1",
    "later-list n/c: c2 to deleted as c2",
  ]);
  expect(transitions[4]!.beforeTime).toBe(transitions[1]!.time);
  expect(transitions[4]!.time).toBeGreaterThan(transitions[1]!.time);
});

it("takes nothing for deleted because a list was cut short", async () => {
  const { story, steps } = await play([
    { pages: [[a, b, c]] },
    { pages: [[a], new ApiError(410)] },
    { pages: [[b], [c]] },
  ]);
  expect(story.slice(3)).toEqual(["later-list n/a: a1 to deleted as a1"]);
  expect(steps.filter(({ step }) => step === "listed")).toHaveLength(2);
});

it("sees another state under the same version in a rebuilt cluster", async () => {
  const { story } = await play([
    { pages: [[a]], clusterUid: "old", end: new ApiError(503) },
    { pages: [[itemOf("n/a", 1, "other")]], clusterUid: "new" },
  ]);
  expect(story.at(-1)).toBe("later-list n/a: a1 to other");
});

it("neither gives nor misses objects that are not wanted", async () => {
  const rounds: Round[] = [{ pages: [[a, b, c]], events: [{ type: "DELETED", ...c }] }, { pages: [[]] }];
  const { story } = await play(rounds, (key) => key === "n/b");
  expect(story).toEqual(["first-list n/b: nothing to b1", "later-list n/b: b1 to deleted as b1"]);
});

it.each([400, 401, 403, 404, 405])(
  "throws a %i before the first watch, and outlasts one after it",
  async (code) => {
    const refused: Round = { pages: [new ApiError(code)] };
    await expect(play([refused, { pages: [[a]] }])).rejects.toMatchObject({ code });
    const { story, steps } = await play([{ pages: [[]] }, refused, { pages: [[a]] }]);
    expect(steps).toContainEqual(expect.objectContaining({ step: "failure", error: refused.pages[0] }));
    expect(story).toEqual(["later-list n/a: nothing to a1"]);
  },
);

it("waits for a server that is down at the start", async () => {
  const { story } = await play([{ pages: [new ApiError(503)] }, { pages: [[a]] }]);
  expect(story).toEqual(["first-list n/a: nothing to a1"]);
});

it("gives transitions that join up and end in the server's state, through any outages", async () => {
  const writes = fc.array(fc.tuple(fc.constantFrom("n/a", "n/b", "n/c", "o/a"), fc.boolean()), {
    maxLength: 5,
  });
  const plans = fc.array(fc.record({ unseen: writes, seen: writes, cutAfter: fc.nat(8) }), { maxLength: 5 });
  const property = fc.asyncProperty(plans, async (plan) => {
    const server = new Map<string, Item>();
    let version = 1;
    function write([key, deletes]: [string, boolean]): WatchEvent {
      const item = itemOf(key, ++version, `é😀${version}`);
      if (deletes && server.delete(key)) return { type: "DELETED", ...item };
      const type = server.has(key) ? "MODIFIED" : "ADDED";
      server.set(key, item);
      return { type, ...item };
    }
    const rounds = [...plan, { unseen: [], seen: [], cutAfter: Infinity }].map(
      ({ unseen, seen, cutAfter }) => {
        unseen.forEach(write);
        const pages = [...[...server.keys()].sort().map((key) => [server.get(key)!]), []];
        if (cutAfter < pages.length) return { pages: [...pages.slice(0, cutAfter), new ApiError(410)] };
        return { pages, events: seen.map(write) };
      },
    );

    const copy = new Map<string, string>();
    for (const { key, before, after, deleted } of (await play(rounds)).transitions) {
      expect(before?.text).toBe(copy.get(key));
      if (deleted) expect(copy.delete(key)).toBe(true);
      else {
        expect(after.text).not.toBe(before?.text);
        copy.set(key, after.text);
      }
    }
    expect(copy).toEqual(new Map([...server].map(([key, { snapshot }]) => [key, snapshot.text])));
  });
  await fc.assert(property, { numRuns: scaledRuns(300) });
});
