/** One large object with a long history: no route may hold all of its revisions at once. */
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createClient, type HistoryClient } from "@spoor/client/api-client";
import { isoTime, MINUTE } from "@spoor/core/general/clock";
import { createUser } from "@spoor/e2e/spoor";
import type { Figure } from "./figure.ts";
import { BINARY, cpuMsOf, usageOf, usageOfNode } from "./usage.ts";
import type { Workbench } from "./workbench.ts";

const REVISIONS = 900;
const LINES = 20_000;
const START = Date.parse("2026-01-01T00:00:00Z");
const OBJECT = { kind: "cm", name: "large" };

const QUESTIONS: Record<string, (history: HistoryClient) => Promise<unknown>> = {
  blame: (history) => history.blame(OBJECT),
  explain: (history) => history.explain(OBJECT),
};

export async function measure(bench: Workbench): Promise<Figure[]> {
  const [file, archive] = [join(bench.folder, "revisions.jsonl"), join(bench.folder, "revisions")];
  await writeFile(file, events());
  await usageOfNode([BINARY, "import", file, "--archive", archive], bench.env);
  let parseMs = 0;
  for (const event of events()) parseMs += await cpuMsOf(() => JSON.parse(event));

  const figures: Figure[] = [];
  for (const [name, ask] of Object.entries(QUESTIONS)) {
    const user = createUser({ NODE_OPTIONS: "--max-old-space-size=512" });
    try {
      const { url, pid } = await user.serve(["api", "--archive", archive]);
      const idle = usageOf(pid);
      await ask(createClient({ server: url }));
      const { cpuMs, peakMiB } = usageOf(pid);
      figures.push(
        {
          measure: `\`${name}\` on ${REVISIONS} revisions of 900 KB, CPU`,
          value: (cpuMs - idle.cpuMs) / 1000,
          unit: "s",
          baseline: { name: "`JSON.parse`", value: parseMs / 1000 },
          goal: { value: 30 },
        },
        { measure: "The same, peak memory", value: peakMiB, unit: "MiB", goal: { value: 512 } },
      );
    } finally {
      await user.cleanUp();
    }
  }
  return figures;
}

/** Two tools edit a file in turn. Each edits two lines that are far apart, so a diff has most of the file to search. */
function* events(): Generator<string> {
  const lineOf = (i: number, revision: number): string => `setting.${i} = ${revision} `.padEnd(43, "#");
  const lines = Array.from({ length: LINES }, (_, i) => lineOf(i, 0));
  for (let revision = 1; revision <= REVISIONS; revision++) {
    for (const i of [revision, LINES - revision]) lines[i] = lineOf(i, revision);
    const owner = {
      manager: revision % 2 === 0 ? "helm" : "argocd",
      operation: "Update",
      apiVersion: "v1",
      time: isoTime(START + revision * MINUTE),
      fieldsType: "FieldsV1",
      fieldsV1: { "f:data": { "f:file": {} } },
    };
    const metadata = {
      name: OBJECT.name,
      namespace: "shop",
      uid: "large",
      resourceVersion: String(revision),
      managedFields: [owner],
    };
    const object = { apiVersion: "v1", kind: "ConfigMap", metadata, data: { file: lines.join("\n") } };
    yield `${JSON.stringify({ type: revision === 1 ? "ADDED" : "MODIFIED", object })}\n`;
  }
}
