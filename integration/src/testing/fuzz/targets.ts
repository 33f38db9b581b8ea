import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { verifyArchive } from "@spoor/archive/verify";
import { encodeMessages } from "@spoor/bus/codec";
import { parseConfig } from "@spoor/core/config/config";
import { matches, parseFilter } from "@spoor/core/filter/filter";
import { parseJsonPath } from "@spoor/core/paths/json-path";
import { parsePath } from "@spoor/core/paths/path";
import { parsePathPattern, touches } from "@spoor/core/paths/path-pattern";
import { createRedactor } from "@spoor/core/redaction/redactor";
import { toYaml } from "@spoor/core/render/yaml";
import { parseDuration, parseTime } from "@spoor/core/general/time";
import { describeCoverage } from "@spoor/history/coverage";
import { explain } from "@spoor/history/explain/explain";
import { parseAssignment } from "@spoor/kube/patch/set";
import { parseCondition } from "@spoor/kube/wait/condition";
import { createImporter } from "@spoor/processor/importer";
import { configMap, createTestArchive, START, type TestArchive } from "@spoor/processor/testing/test-archive";
import { EvidenceImport } from "@spoor/import/import-evidence";
import { readInputs } from "@spoor/import/read-inputs";
import { readWatchStream } from "./watch-stream.ts";

export interface Target {
  samples: string[];
  /** It may throw only a `SpoorError` of kind `invalid`. */
  run(text: string): unknown;
  /** Relative to the cheapest. */
  cost?: number;
}

function recorded(file: string, wanted: RegExp): string[] {
  const text = gunzipSync(
    readFileSync(new URL(`../recordings/request-response/${file}.jsonl.gz`, import.meta.url)),
  ).toString();
  return text
    .split("\n")
    .filter((line) => wanted.test(line))
    .slice(0, 3);
}

const OBJECT = configMap("a", 1, { list: [{ name: "x", n: 1 }] });
const PATHS = [
  'metadata.labels["app.kubernetes.io/name"]',
  "spec.containers[name=app].ports[0]",
  "a\\.b.*[*].c",
];
const CHANGE: any = {
  time: "2026-01-01T00:00:00Z",
  cluster: "a".repeat(200),
  type: "update",
  apiVersion: "v1",
  kind: "Pod",
  name: "a".repeat(250),
  actor: { grade: "unknown" },
  fields: [{ path: "a.b" }],
};
const STREAMS = [/"kind":"Secret"/, /"kind":"Deployment"/].map((kind) => recorded("watch", kind).join("\n"));

/** Whatever got in must be readable, or one bad record would spoil every later answer. */
async function expectReadable(t: TestArchive) {
  try {
    await t.search({ hunks: true, type: ["baseline", "create", "update", "delete"] });
    await t.ask((fleet) => Promise.all([describeCoverage(fleet, {}), explain(fleet, {})]));
    const { problems } = await verifyArchive(t.store);
    if (problems.length > 0 || t.processor.status().upkeepFailures > 0)
      throw new Error(`upkeep or verify failed: ${problems.join()}`);
  } catch (cause) {
    throw new Error("the archive cannot be read", { cause });
  }
}

const folder = mkdtempSync(join(tmpdir(), "spoor-fuzz-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

async function importText(text: string) {
  const t = createTestArchive();
  const importer = createImporter(t.options);
  const redactor = createRedactor({ key: Buffer.from("key"), cluster: "default" });
  const evidence = new EvidenceImport(async () => redactor, START);
  const file = join(folder, "input");
  writeFileSync(file, text);
  for await (const items of readInputs([file], {
    now: START,
    onProblem() {},
    onEvidence: async (documents) => importer.add(await evidence.recordsOf(documents)),
  })) {
    for (const { record } of items)
      record.snapshot = redactor.redact(record.snapshot, record.snapshot.object);
    await importer.add(items);
  }
  await importer.finish();
  await expectReadable(t);
}

function sampleMessage(): string {
  const t = createTestArchive();
  const records = [
    t.probe(1, { clusterUid: "u" }),
    t.page(1, [OBJECT]),
    t.event(1, configMap("a", 2), { notBefore: START }),
    t.imported("dump", configMap("b", 3)),
    t.report([{ type: "pods", state: "forbidden" }]),
  ];
  return Buffer.from(encodeMessages(records, { maxBytes: 1e6 })[0]!).toString();
}

export const TARGETS: Record<string, Target> = {
  paths: { samples: PATHS, run: (text) => [touches(parsePathPattern(text), "a.b[0]"), parsePath(text)] },
  JSONPath: {
    samples: ['{.data.list[?(@.name=="x")].n}', "$..list[0:1]['name','n']", "{.metadata.labels.a\\.b}"],
    run: (text) => parseJsonPath(text)(OBJECT),
  },
  times: {
    samples: ["2026-12-25T14:00:00.123+01:00", "1h30m", "2 hours ago", "yesterday 2:30pm"],
    run: (text) => [
      new Date(parseTime(text, { now: START, edge: "end" })).toISOString(),
      parseDuration(text),
    ],
  },
  filters: {
    samples: [
      '{"cluster":"a*a*b","kind":"deploy,!po*","labels":"a in (b,c),!d,e!=f","path":"spec.a[*]","actor":["!x*"],"since":"1d","text":"x"}',
    ],
    run(text) {
      const input = (() => {
        try {
          return JSON.parse(text);
        } catch {
          return { labels: text, name: text };
        }
      })();
      return matches(parseFilter(input, { now: START }), CHANGE, { a: "b" });
    },
  },
  "wait and patch": {
    samples: ["condition=Ready=false", "jsonpath={.status.phase}=Up", "spec.http[name=a].weight=80"],
    run: (text) => (text.startsWith("spec") ? parseAssignment(text) : parseCondition(text)),
  },
  configuration: {
    samples: [
      'ignore:\n  - { kind: Pod, paths: [a.b, "$.c"] }\nretention: 4d\nnotify:\n  - name: a\n    match: { humans: true }\n    slack: ${URL}\n',
      '{"access":{"tokens":[{"name":"a","token":"${URL}","kinds":["cm"]}]},"sources":[{"topic":"a","clusters":["b"]}]}',
    ],
    run: (text) =>
      parseConfig(text, { file: "spoor.yaml", env: { URL: "https://example.com/a-long-enough-path" } }),
    cost: 5,
  },
  "watch streams": {
    samples: [
      [
        { type: "ADDED", object: { kind: "ConfigMap", apiVersion: "v1", metadata: OBJECT.metadata } },
        { object: OBJECT, type: "MODIFIED" },
        { type: "BOOKMARK", object: { metadata: { resourceVersion: "2" } } },
        { type: "ERROR", object: { code: 410, message: "too old" } },
      ]
        .map((event) => `${JSON.stringify(event)}\n`)
        .join(""),
      ...STREAMS.map((stream) => `${stream}\n`),
    ],
    run: readWatchStream,
    cost: 2,
  },
  records: {
    samples: [sampleMessage()],
    async run(text) {
      const t = createTestArchive();
      await t.processor
        .handle([{ topic: "records", key: "prod", value: Buffer.from(text) }])
        .catch((cause) => {
          throw new Error("the partition is blocked", { cause });
        });
      await expectReadable(t);
    },
    cost: 10,
  },
  "imported objects": {
    samples: [
      ...STREAMS,
      JSON.stringify({ apiVersion: "v1", kind: "List", items: [OBJECT] }),
      `${toYaml(OBJECT)}---\n${toYaml(configMap("a", 2))}`,
    ],
    run: importText,
    cost: 20,
  },
  "imported evidence": {
    samples: ["audit", "admission"].flatMap((file) =>
      recorded(file, /"resource":"secrets"/).map((line) => `${line}\n${STREAMS[0]}`),
    ),
    run: importText,
    cost: 20,
  },
};
