import { scaledRuns } from "@spoor/core/testing/objects";
import { configMap as cm, createTestArchive, writtenBy } from "@spoor/processor/testing/test-archive";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { blameObject } from "./blame.ts";

type Revision = [writer: string, data: any];

/** Gives each line below `data` as `writer text`. `^` is older than the history, and `?` is untraced. */
async function blame(first: any, revisions: Revision[], t = createTestArchive()): Promise<string[]> {
  await t.send([
    t.probe(1),
    t.page(1, [cm("a", 1, first)]),
    ...revisions.map(([writer, data], i) => t.event(i + 1, writtenBy(writer, cm("a", i + 2, data)))),
  ]);
  const { lines, changes } = await t.ask((fleet) => blameObject(fleet, { kind: "cm", name: "a" }));
  const versions = new Map((await t.search()).items.map(({ id, resourceVersion }) => [id, resourceVersion]));
  expect(new Set(Object.keys(changes))).toEqual(new Set(lines.flatMap(({ change }) => change ?? [])));
  const writerOf = (id: string) => revisions[Number(versions.get(id)) - 2]![0];
  return lines
    .filter(({ path }) => path.startsWith("data."))
    .map(
      ({ text, change, untraced }) => `${change ? writerOf(change) : untraced ? "?" : "^"} ${text.trim()}`,
    );
}

const by = (writer: string, lines: string[]) =>
  lines.filter((line) => line.startsWith(`${writer} `)).map((line) => line.slice(writer.length + 1));
const rule = (resource: string, ...verbs: string[]) => ({ resources: [resource], verbs });
const named = (...names: string[]) => names.map((name) => ({ name, value: "1" }));

it.each<[string, any, any, string[]]>([
  [
    "a rule inserted at the top",
    [rule("pods", "get"), rule("jobs", "get")],
    [rule("secrets", "get"), rule("pods", "get"), rule("jobs", "get")],
    ["- resources:", "- secrets", "verbs:", "- get"],
  ],
  [
    "a rule inserted, and another edited",
    [rule("pods", "get", "list")],
    [rule("secrets", "get"), rule("pods", "get", "list", "watch")],
    ["- resources:", "- secrets", "verbs:", "- get", "- watch"],
  ],
  [
    "a line that a file has elsewhere",
    "a:\non: no\nb:\non: yes\n",
    "a:\non: yes\nb:\non: yes\n",
    ["on: yes"],
  ],
  ["an argument that is there twice", ["-a", "x", "-b", "z"], ["-a", "z", "-b", "z"], ["- z"]],
  ["a moved variable", named("A", "B", "C"), named("C", "A", "B"), ["- name: C", 'value: "1"']],
  ["a file's last line feed", "a\nb\n", "a\nb", ["it: |-"]],
  ["an emptied mapping", { a: 1 }, {}, ["it: {}"]],
  ["a removal", ["a", "b", "c"], ["a", "c"], []],
])("names a writer for just the lines of %s", async (_, before, after, expected) => {
  const lines = await blame({}, [
    ["alice", { it: before }],
    ["bob", { it: after }],
  ]);
  expect(by("bob", lines)).toEqual(expected);
  expect(by("alice", lines)).toHaveLength(lines.length - expected.length);
});

it("takes the equal line that stayed in its place for the old one", async () => {
  expect(await blame({ f: "a\noff\non\nb\n" }, [["bob", { f: "c\non\non\nd\n" }]])).toEqual([
    "^ f: |",
    "bob c",
    "bob on",
    "^ on",
    "bob d",
  ]);
});

it("names nobody for a new order that means nothing", async () => {
  const lines = await blame({ volumes: named("a", "b") }, [["bob", { n: 1, volumes: named("b", "a") }]]);
  expect(by("bob", lines)).toEqual(['"n": 1']);
});

describe("in a file with more edits than a diff searches", () => {
  const file = (line: (i: number) => string) => ({
    f: Array.from({ length: 3000 }, (_, i) => line(i)).join("\n"),
  });

  it("still finds the edited lines", async () => {
    const lines = await blame(
      file((i) => `[${i}]\non=${i % 2 === 0}`),
      [["bob", file((i) => `[${i}]\non=true`)]],
    );
    expect(lines.slice(1, 5)).toEqual(["^ [0]", "^ on=true", "^ [1]", "bob on=true"]);
    expect(by("bob", lines)).toHaveLength(1500);
  });

  it("does not guess among lines that are all alike", async () => {
    const lines = await blame(
      file((i) => `${i % 2}`),
      [["bob", file((i) => (i === 1500 ? "new" : `${Number(i % 5 === 0)}`))]],
    );
    expect(by("bob", lines)).toEqual(["new"]);
    expect(by("?", lines).length).toBeGreaterThan(2900);
  });
});

it("names neither the next writer nor the last one for an edit to an ignored field", async () => {
  const t = createTestArchive({ config: { ignore: [{ paths: ["data.beat"] }] } });
  const revisions: Revision[] = [
    ["alice", { a: 1, beat: 1 }],
    ["bob", { a: 1, beat: 2 }],
    ["carol", { a: 2, beat: 2 }],
  ];
  expect(await blame({ beat: 0 }, revisions, t)).toEqual(["carol a: 2", "? beat: 2"]);
});

it("names nobody for a Secret's value that was fingerprinted with another key", async () => {
  const hidden = (key: string) => `redacted:${key.repeat(8)}:${key.repeat(24)}`;
  const lines = await blame({ a: 1, token: hidden("1") }, [["alice", { a: 2, token: hidden("2") }]]);
  expect(by("alice", lines)).toEqual(["a: 2"]);
});

it("names nobody for the lines that an inferred change without an actor brings in", async () => {
  const t = createTestArchive();
  await t.send([t.probe(1), t.page(1, [writtenBy("helm", cm("a", 1, { old: "x" }))])]);
  await t.send([t.page(5, [cm("a", 5, { old: "x", found: "x" })])]);
  await t.send([t.event(5, writtenBy("alice", cm("a", 6, { old: "x", found: "x", own: "x" })))]);
  const { lines, changes } = await t.ask((fleet) => blameObject(fleet, { kind: "cm", name: "a" }));
  const found = lines.find(({ path }) => path === "data.found")!;
  expect(found).toEqual({ text: "  found: x", path: "data.found", change: "prod:2" });
  expect(changes["prod:2"]).toMatchObject({ inferred: true });
  expect(changes["prod:2"]!.actor).toEqual({ grade: "unknown", kind: "unknown" });
});

/**
 * The model is four lists of blocks. A block has a name of its own and a flag that many blocks share, and it knows
 * who wrote each. One edit inserts, removes, flips or moves a block, and one revision edits several lists.
 */
describe("against a model that knows who wrote each line", () => {
  interface Block {
    name: string;
    isOn: boolean;
    namedBy: string;
    flaggedBy: string;
  }
  const LISTS = ["args", "env", "file", "rules"] as const;
  type Model = Record<(typeof LISTS)[number], Block[]>;

  const edit = fc.record({
    action: fc.constantFrom("insert", "insert", "remove", "flip", "flip", "move"),
    at: fc.nat(50),
    isOn: fc.boolean(),
  });
  const revision = fc.record({ args: edit, env: edit, file: edit, rules: edit }, { requiredKeys: [] });

  function apply(blocks: Block[], { action, at, isOn }: any, writer: string): void {
    const block = blocks[at % blocks.length]!;
    if (action === "insert")
      blocks.splice(at % (blocks.length + 1), 0, { name: writer, isOn, namedBy: writer, flaggedBy: writer });
    if (action === "remove" && blocks.length > 1) blocks.splice(at % blocks.length, 1);
    if (action === "flip") Object.assign(block, { isOn: !block.isOn, flaggedBy: writer });
    // Past just one other block, nobody could tell which of the two has moved.
    if (action === "move" && at % blocks.length > 2) {
      blocks.splice(at % blocks.length, 1);
      blocks.unshift({ ...block, namedBy: writer, flaggedBy: writer });
    }
  }

  const dataOf = ({ args, env, file, rules }: Model) => ({
    args: args.flatMap(({ name, isOn }) => [name, isOn]),
    env: env.map(({ name, isOn }) => ({ name, value: isOn })),
    file: file.map(({ name, isOn }) => `${name}\n${isOn}\n`).join(""),
    rules: rules.map(({ name, isOn }) => ({ resource: name, value: isOn })),
  });
  const linesOf = (blocks: Block[], nameLead: string, flagLead: string) =>
    blocks.flatMap((one) => [
      `${one.namedBy} ${nameLead}${one.name}`,
      `${one.flaggedBy} ${flagLead}${one.isOn}`,
    ]);

  it("agrees on every line", async () => {
    const property = fc.asyncProperty(fc.array(revision, { maxLength: 25, size: "max" }), async (edits) => {
      const start = () => ["p", "q"].map((name) => ({ name, isOn: true, namedBy: "^", flaggedBy: "^" }));
      const model: Model = { args: start(), env: start(), file: start(), rules: start() };
      const first = dataOf(model);
      const revisions = edits.map((one, i): Revision => {
        for (const list of LISTS) if (one[list]) apply(model[list], one[list], `w${i}`);
        return [`w${i}`, dataOf(model)];
      });
      expect(await blame(first, revisions)).toEqual([
        "^ args:",
        ...linesOf(model.args, "- ", "- "),
        "^ env:",
        ...linesOf(model.env, "- name: ", "value: "),
        "^ file: |",
        ...linesOf(model.file, "", ""),
        "^ rules:",
        ...linesOf(model.rules, "- resource: ", "value: "),
      ]);
    });
    await fc.assert(property, { numRuns: scaledRuns(100) });
  }, 600_000);
});
