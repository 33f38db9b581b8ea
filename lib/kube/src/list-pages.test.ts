import { compareKeys, inRange, rangeOfNamespace } from "@spoor/core/changes/key-range";
import { scaledRuns } from "@spoor/core/testing/objects";
import fc from "fast-check";
import { expect, it } from "vitest";
import type { ClusterApi, Item, PageRequest } from "./cluster-api.ts";
import { listPages, UnorderedListError } from "./list-pages.ts";
import { collect, CONFIG_MAPS, createInstantClock, itemOf } from "./testing/fixtures.ts";

/** Lists a server that gives these pages, whatever limit it is asked for. */
async function list(served: Item[][], options: { namespace?: string; whole?: boolean } = {}) {
  const requests: PageRequest[] = [];
  const api = {
    async list(_: unknown, request: PageRequest) {
      const count = requests.push(request);
      const next = count < served.length ? `token-${count}` : undefined;
      return { rv: String(100 + count), items: served[count - 1]!, next };
    },
  } as ClusterApi;
  const scope = { resource: CONFIG_MAPS, namespace: options.namespace };
  const settings = {
    whole: options.whole,
    clock: createInstantClock(),
    signal: new AbortController().signal,
  };
  return { pages: await collect(listPages(api, scope, settings)), requests };
}

const LARGE = "x".repeat(300_000);
const KEYS = ["a", "a-b", "a0"].flatMap((namespace) =>
  ["x", "x-y", "x.y", "é"].map((name) => `${namespace}/${name}`),
);
const ITEMS = KEYS.sort(compareKeys).map((key, i) => itemOf(key, 1, i % 3 ? "" : LARGE));

// The processor deletes every key in a page's range that the page does not hold.
it("tiles the scope with ranges that hold exactly their items, at the first page's version", async () => {
  const inputs = fc.record({
    all: fc.oneof(fc.subarray(ITEMS), fc.shuffledSubarray(ITEMS)),
    sizes: fc.array(fc.nat(4), { maxLength: 6 }),
    namespace: fc.constantFrom(undefined, "a", "a-b"),
  });
  const property = fc.asyncProperty(inputs, async ({ all, sizes, namespace }) => {
    const scope = rangeOfNamespace(namespace);
    const items = all.filter(({ key }) => inRange(key, scope));
    const rest = [...items];
    const served = [...sizes.map((size) => rest.splice(0, size)), rest];
    const { pages } = await list(served, { namespace }).catch((error) => {
      expect(error).toBeInstanceOf(UnorderedListError);
      expect(items.map(({ key }) => key)).not.toEqual(items.map(({ key }) => key).sort(compareKeys));
      return list(served, { namespace, whole: true });
    });

    expect([...pages.map(({ range }) => range.from), scope.to]).toEqual([
      scope.from,
      ...pages.map(({ range }) => range.to),
    ]);
    for (const page of pages) {
      const held = items.map(({ key }) => key).filter((key) => inRange(key, page.range));
      expect(page.items.map(({ key }) => key)).toEqual(held.sort(compareKeys));
      expect(page).toMatchObject({ rv: "101", last: page === pages.at(-1) });
      expect(page.items.filter(({ snapshot }) => snapshot.text.length > LARGE.length).length).toBeLessThan(2);
    }
  });
  await fc.assert(property, { numRuns: scaledRuns(500) });
});

it("asks for fewer objects when they are large, and for more when they are small", async () => {
  const { requests } = await list([[itemOf("n/a", 1, LARGE)], [itemOf("n/b", 1)], [], []]);
  expect(requests).toMatchObject([
    { limit: 50, after: undefined },
    { limit: 10, after: "token-1" },
    { limit: 500, after: "token-2" },
    { limit: 500, after: "token-3" },
  ]);
});
