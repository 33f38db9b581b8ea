import { existsSync } from "node:fs";
import { readdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createUser, type Service } from "@spoor/e2e/spoor";
import { configMap as cm, writtenBy } from "@spoor/processor/testing/test-archive";
import { afterAll, beforeAll, expect, it } from "vitest";

const user = createUser();
const archive = join(user.home, "archive");
const ESCAPING = "../../out side";
let api: Service;

const line = (minute: number, type: string, object: object, cluster = "eu") =>
  JSON.stringify({ receivedAt: `2026-03-02T10:0${minute}:00Z`, cluster, type, object });
const run = (words: string) => user.run([...words.split(" "), "--archive", archive]);

beforeAll(async () => {
  const stream = [
    line(1, "ADDED", cm("a", 1, { k: "v" })),
    line(2, "MODIFIED", writtenBy("=cmd|calc", cm("a", 2, { k: "w" }))),
    "{not json",
    line(3, "MODIFIED", { ...cm("a", 3, { k: "w" }), status: { ready: true } }),
    line(4, "ADDED", cm("a", 1, { k: "x" }), "us"),
    line(5, "ADDED", cm("../../escape", 1), ESCAPING),
  ];
  await writeFile(join(user.home, "watch.jsonl"), stream.join("\n"));
  expect(await run("import watch.jsonl")).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/^watch.jsonl:3: not valid JSON\n.*added 5 changes/),
  });
  await writeFile(
    join(user.home, "spoor.yaml"),
    "access:\n  tokens: [{ name: all, token: a-long-enough-token-for-all }]\n",
  );
  api = await user.serve(["api", "--archive", archive]);
});

afterAll(() => user.cleanUp());

it.each([
  "log -p",
  "show eu:2",
  "get cm --at 2026-03-02T10:02:00Z",
  "diff cm/a --since eu:1",
  "blame cm/a --cluster eu",
  "drift cm/a --cluster eu --cluster us",
  "stats --by cluster -o csv",
  "coverage",
])("gives the same for `%s` from an archive and from a server", async (words) => {
  const local = await run(words);
  expect(local).toMatchObject({ status: 0, stdout: expect.stringContaining("eu") });
  expect(
    await user.run([...words.split(" "), "--server", api.url, "--token", "a-long-enough-token-for-all"]),
  ).toEqual(local);
});

it("does not say that there is no drift when nothing was compared", async () => {
  expect((await run("drift cm/nope")).stderr).toMatch(
    /No current object has the name "nope"[^]*Nothing was compared/,
  );
});

it("folds status changes in text alone, and not in a timeline", async () => {
  expect((await run("log --cluster eu")).stdout).toMatch(
    /^ {2}… 1 status change .*\neu:2 2026-03-02 10:02:00Z /,
  );
  for (const words of ["log --cluster eu --all", "log cm/a --cluster eu", "log --cluster eu -o json"])
    expect((await run(words)).stdout).toContain("eu:3");
});

it("says when an answer is cut off, and fails on it with --strict", async () => {
  expect(await run("log --limit 1")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("--limit 0"),
  });
  expect([
    (await run("log --limit 1 --strict")).status,
    (await run("log --limit 0 --strict")).status,
  ]).toEqual([1, 0]);
});

it.each(["log --actor alice", "log --humans", "stats --actor alice", "explain --actor alice"])(
  "fails `%s` with --strict, since changes in range have no known user",
  async (words) => {
    expect(await run(`${words} --strict`)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/warning: no user is known for \d change/),
    });
  },
);

it("shows times in the local zone, and takes them back", async () => {
  const env = { TZ: "Asia/Kolkata" };
  expect((await user.run(["show", "eu:2", "--archive", archive], { env })).stdout).toContain(
    "2026-03-02 15:32:00+05:30",
  );
  expect(
    await user.json(["get", "cm/a", "--at", "2026-03-02 15:32:00+05:30", "--archive", archive]),
  ).toMatchObject([{ data: { k: "w" } }]);
});

it("lets no CSV cell be a formula", async () => {
  expect((await run("log -o csv")).stdout).toContain(",'=cmd|calc,manager,");
});

it("keeps every name inside the archive's folder", async () => {
  expect((await readdir(user.home)).sort()).toEqual([".local", "archive", "spoor.yaml", "watch.jsonl"]);
  expect(existsSync(join(user.home, "..", "out side"))).toBe(false);
  expect(await user.json(["show", `${ESCAPING}:1`, "--archive", archive])).toMatchObject([
    { name: "../../escape" },
  ]);
});

it("verifies against its own earlier output, however it was saved", async () => {
  const { stdout } = await run("verify");
  await writeFile(join(archive, ".digests"), `\ufeff${stdout.replaceAll("\n", "\r\n")}`, "utf16le");
  expect(await run("verify --against archive/.digests")).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("against 3 earlier digests"),
  });
});

it.each([
  ["log deploymnt", 2, 'Did you mean "deployment"?'],
  ["log --since someday", 2, "is not a time"],
  ["log --path spec..x", 2, "path: "],
  ["log --cluster ue", 2, 'Did you mean "eu"?'],
  ["log --limit many", 2, "whole number"],
  ["log cm/shop/a", 2, "give a namespace with -n"],
  ["log -n shpo", 0, 'Did you mean "shop"?'],
  ["show eu:99", 1, "there is no change"],
  ["get cm/a --at 2020-01-01", 1, "no such object existed then"],
  ["blame cm/a", 2, "Name one with --cluster"],
  ["up", 1, "kubeconfig"],
])("explains what is wrong with `%s`", async (words, status, message) => {
  const outcome = await run(words);
  expect(outcome).toMatchObject({ status, stdout: "", stderr: expect.stringContaining(message) });
  expect(outcome.stderr).not.toMatch(/^\s+at /m);
});

it.each([
  ["false", []],
  ["true", ["--insecure-no-auth=false"]],
])("does not take SPOOR_INSECURE_NO_AUTH=%s with %j for yes", async (value, flags) => {
  await writeFile(join(archive, ".empty.yaml"), "");
  // Without an archive, nothing is served even if the check fails.
  const args = ["api", "--archive", "absent", "--config", "archive/.empty.yaml", "--listen", ":1", ...flags];
  expect(await user.run(args, { env: { SPOOR_INSECURE_NO_AUTH: value } })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("access.tokens"),
  });
});

it("completes commands, flags and their values", async () => {
  const choices = async (...words: string[]) =>
    (await user.run(["completion", "--words", "--", ...words])).stdout.split("\n");
  expect(await choices()).toContain("blame");
  expect(await choices("log")).toEqual(expect.arrayContaining(["deployments", "--since"]));
  expect(await choices("log", "-o")).toEqual(["text", "json", "csv", ""]);
  expect(await choices("notify", "preview")).toContain("--since");
});

it("takes flags as kubectl's users type them, and a server as --listen does", async () => {
  const expected = await run("log -n shop -l !absent -o json");
  expect(expected.stdout).toContain('"eu:2"');
  expect(await run("log -n=shop --status= --selector=!absent -o=json")).toEqual(expected);
  const server = ["--server", new URL(api.url).port, "--token", "a-long-enough-token-for-all"];
  expect(await user.run([..."log -n shop -l !absent -o json".split(" "), ...server])).toEqual(expected);
});

it.each([
  ["log --context eu", "Use --cluster."],
  ["log --status x", "only or none"],
  ["coverage cm/a", "Give a kind, without a name."],
  ["help lgo", "Did you mean log?"],
])("answers `%s` with a remedy", async (words, remedy) => {
  const { status, stderr } = await run(words);
  expect([status, stderr]).toEqual([2, expect.stringMatching(/^spoor: /)]);
  expect(stderr).toContain(remedy);
});
