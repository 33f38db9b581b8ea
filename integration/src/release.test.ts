/** What release 0.1 stored must open, whole, in every later one. Add fixtures for new formats; never remake these. */
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { createDirectoryStore } from "@spoor/archive/store/directory";
import { verifyArchive } from "@spoor/archive/verify";
import { fileCursors } from "@spoor/collector/cursors/file";
import { CHANGE_TYPES } from "@spoor/core/changes/change";
import { showChange } from "@spoor/history/detail";
import { StoredRoute } from "@spoor/notifier/route-state";
import { configMap, createTestArchive } from "@spoor/processor/testing/test-archive";
import { expect, it, onTestFinished } from "vitest";

const FIXTURES = join(import.meta.dirname, "testing", "fixtures", "release-1");
const read = (name: string) =>
  JSON.parse(brotliDecompressSync(readFileSync(join(FIXTURES, name))).toString());
const answers = read("answers.json.br");
const messages = read("records.json.br").map(([key, text]: string[]) => ({
  topic: "records",
  key,
  value: Buffer.from(text!),
}));

function openCopy() {
  const folder = mkdtempSync(join(tmpdir(), "spoor-release-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  cpSync(join(FIXTURES, "archive"), folder, { recursive: true });
  return createTestArchive({ store: createDirectoryStore(folder) });
}

async function changesIn(t: ReturnType<typeof createTestArchive<any>>) {
  const { items } = await t.search({ type: [...CHANGE_TYPES] });
  return t.ask((fleet) => Promise.all(items.map(({ id }) => showChange(fleet, id))));
}

it("reads its archive, with every change, actor and gap, and its digests still hold", async () => {
  const t = openCopy();
  expect(answers.changes.length).toBeGreaterThan(150);
  expect(await changesIn(t)).toMatchObject(answers.changes);
  expect((await t.search()).gaps).toMatchObject(answers.gaps);
  expect((await verifyArchive(t.store, answers.digests)).problems).toEqual([]);
});

it("goes on writing to its archive, and knows its records for duplicates", async () => {
  const t = openCopy();
  await t.processor.handle(messages);
  await t.send([t.imported("added", configMap("later", 1e9))], "prod-eu");
  await t.upkeep({ seal: "now" }, "prod-eu");
  expect((await changesIn(t)).filter(({ name }) => name !== "later")).toMatchObject(answers.changes);
  expect((await verifyArchive(t.store, answers.digests)).problems).toEqual([]);
});

it("makes the same changes of its Kafka records", async () => {
  const t = createTestArchive();
  await t.processor.handle(messages);
  const essence = ({ id, type, name, after, actor }: any) => [id, type, name, after, actor.user];
  expect((await changesIn(t)).map(essence)).toEqual(answers.changes.map(essence));
  expect(t.processor.status().deadLetters).toBe(0);
});

it("reads its cursors", async () => {
  const t = openCopy();
  const { state } = await t.ask(() => StoredRoute.open(t.store, "production", { clusters: [] } as any));
  expect([...state.sequences]).toEqual(
    answers.digests.map(({ cluster, sequence }: any) => [cluster, sequence]),
  );
  const file = join(FIXTURES, "cursor.json");
  expect(await fileCursors(file).load()).toMatchObject(JSON.parse(readFileSync(file, "utf8")));
});
