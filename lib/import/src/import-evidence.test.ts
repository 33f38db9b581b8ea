import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import type { Evidence } from "@spoor/core/evidence/evidence";
import { createRedactor } from "@spoor/core/redaction/redactor";
import { AUDIT_EVENT } from "@spoor/core/testing/audit-event";
import { expect, it, onTestFinished } from "vitest";
import { EvidenceImport } from "./import-evidence.ts";
import { readInputs } from "./read-inputs.ts";

async function evidenceIn(path: string, cluster?: string) {
  const found: Evidence[] = [];
  const importer = new EvidenceImport(
    async (name) => createRedactor({ key: Buffer.from("key"), cluster: name }),
    0,
  );
  const batches = readInputs([path], {
    cluster,
    now: 0,
    onProblem: ({ message }) => expect.fail(message),
    async onEvidence(documents) {
      for (const { record } of await importer.recordsOf(documents)) found.push(record.evidence);
    },
  });
  for await (const items of batches) expect(items).toEqual([]);
  return found;
}

it("reads an export of CloudWatch Logs, and envelopes that Firehose has joined", async () => {
  const folder = await mkdtemp(join(tmpdir(), "spoor-export-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const message = JSON.stringify(AUDIT_EVENT);
  const envelope = JSON.stringify({ logEvents: [{ message }] });
  const file = join(folder, "000000.gz");
  await writeFile(file, gzipSync(`2026-01-01T00:00:00.123Z ${message}\n${envelope}${envelope}`));
  expect((await evidenceIn(file)).map(({ user }) => user)).toEqual(["alice", "alice", "alice"]);
});

const outside = process.env.SPOOR_OUTSIDE;

it.skipIf(!outside)("reads an entry that GKE wrote (needs SPOOR_OUTSIDE)", async () => {
  expect(await evidenceIn(join(outside!, "audit", "gke-pod-1.yaml"), "sample-cluster")).toMatchObject([
    {
      user: "system:serviceaccount:kube-system:replicaset-controller",
      verb: "create",
      resource: "pods",
      name: "nginx-deployment-surge-8655b4b8c5-xf5f4",
    },
  ]);
});
