import { Readable } from "node:stream";
import { expect, it } from "vitest";
import { createView } from "./view.ts";
import { createWatchPrinter } from "./watch-printer.ts";
import { streamRevisions } from "./watch-stdin.ts";

const clock = { now: () => 0, monotonic: () => 0, random: () => 0, sleep: async () => {} };

function pod(version: number, { image = "web:1", labels = {}, name = "web" } = {}) {
  const managedFields = [{ manager: "kubelet", time: `time-${version}` }];
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace: "shop", resourceVersion: String(version), labels, managedFields },
    spec: {
      containers: [
        { name: "app", image, args: ["a"] },
        { name: "proxy", image: "proxy:1" },
      ],
    },
  };
}

async function watch(documents: unknown[], options: any = {}) {
  const view = createView({ hideManaged: true, ...options });
  const format = createWatchPrinter(view, { contextLines: 3, color: false, isFleet: false, ...options });
  const lines = documents.map((one) =>
    Buffer.from(`${typeof one === "string" ? one : JSON.stringify(one)}\n`),
  );
  let output = "";
  const onProblem = (problem: string) => void (output += `${problem}\n`);
  const settings = { cluster: "stdin", clock, ignore: view.ignore, onProblem, ...options };
  for await (const revision of streamRevisions(Readable.from(lines), settings)) output += format(revision);
  return output;
}

const body = (output: string) => output.split("\n").filter((line) => /^[-+ ](?![-+]{2} )/.test(line));

it("hides bookkeeping, unless it is asked for", async () => {
  const changes = (options: object) => watch([pod(1), pod(2)], { changesOnly: true, ...options });
  expect(await changes({})).toBe("");
  expect(await changes({ showEmpty: true })).toMatch(
    /\n--- Pod shop\/web v1 \(1970-01-01T00:00:00Z\) \(gen. 0\)\n\+\+\+ Pod shop\/web v2 .*\n\n$/,
  );
  expect(await changes({ show: ["metadata"] })).toContain('+  resourceVersion: "2"');
  expect(await changes({ show: ["metadata"] })).not.toContain("time-2");
  expect(await changes({ hideManaged: false })).toContain("time-2");
  expect(body(await changes({ jsonpath: "{.metadata.resourceVersion}" }))).toEqual(['-"1"', '+"2"']);
});

it("applies the JSONPath, then show, then hide", async () => {
  const shown = async (options: object) => body(await watch([pod(1)], options)).join("\n");
  expect(await shown({ jsonpath: "$.spec.containers[*]", show: ["image", "args"], hide: ["args"] })).toBe(
    "+image: web:1",
  );
  expect(await shown({ jsonpath: "{.spec.containers[0].args}", show: ["x"] })).toBe("+- a");
  expect(await shown({ jsonpath: "{.nothing}", show: ["kind.deeper"] })).toBe("+kind: Pod");
  expect(await shown({ show: ["spec.containers[name=proxy].image"] })).toBe(
    "+spec:\n+  containers:\n+  - image: proxy:1\n+    name: proxy",
  );
  expect(await shown({ hide: ["spec.containers"] })).not.toContain("spec");
});

it("highlights changed words unless told to compare lines", async () => {
  const documents = [pod(1), pod(2, { image: "web:2" })];
  expect(await watch(documents, { color: true })).toContain("web:\x1b[7m2\x1b[27m");
  expect(await watch(documents, { color: true, diffByLine: true })).not.toContain("\x1b[7m");
});

it("prints as JSON only the fields in view", async () => {
  const output = await watch([pod(1), pod(2, { image: "web:2", labels: { a: "b" } })], {
    changesOnly: true,
    output: "json",
    show: ["spec"],
  });
  expect(JSON.parse(output).fields).toEqual([
    { path: "spec.containers[name=app].image", before: "web:1", after: "web:2" },
  ]);
});

it("expands lists, filters, sees deletions and goes on after a bad document", async () => {
  const labels = { app: "web" };
  const list = { apiVersion: "v1", kind: "List", items: [pod(1, { labels }), pod(1, { name: "db" })] };
  const output = await watch([list, "{oops}", { type: "DELETED", object: pod(2, { labels }) }], {
    labels: "app=web",
  });
  expect(output.match(/^(\+\+\+ \S+( shop\S+)?|stdin.*)/gm)).toEqual([
    "+++ Pod shop/web",
    "stdin, line 2: not valid JSON",
    "+++ (none)",
  ]);
});

it("keeps a cluster's text from driving the terminal", async () => {
  const hostile = pod(1, { name: "a\x1b[2J", image: "b\x1b]0;x\x07\x9b" });
  for (const output of ["diff", "json"])
    expect(await watch([hostile], { output })).not.toMatch(/[^\n\P{Cc}]/u);
});
