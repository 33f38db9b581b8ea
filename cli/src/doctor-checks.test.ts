import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { type DoctorOptions, runChecks } from "./doctor-checks.ts";

let folder: string;
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "spoor-doctor-"));
  vi.stubEnv("KUBECONFIG", join(folder, "none"));
  vi.stubEnv("KUBERNETES_SERVICE_HOST", "");
});
afterEach(async () => {
  vi.unstubAllEnvs();
  await rm(folder, { recursive: true });
});

async function findings(options: Partial<DoctorOptions>, config = "{}") {
  const file = join(folder, "spoor.yaml");
  await writeFile(file, config);
  const found = [];
  for await (const finding of runChecks({ archive: folder, config: file, timeout: 0, ...options }))
    found.push(finding);
  return found;
}

it("goes on after a failure, and gives a remedy for each", async () => {
  const found = await findings({ kubeconfig: join(folder, "none"), brokers: "no-port" }, "retension: 1d");
  expect(found.map(({ check, status, remedy }) => [check, status, Boolean(remedy)])).toEqual([
    ["config", "failed", true],
    ["cluster", "failed", true],
    ["kafka", "failed", true],
    ["archive", "ok", false],
  ]);
});

it("makes no folder for an archive that is missing", async () => {
  const archive = join(folder, "misspelt");
  expect(await findings({ archive })).toMatchObject([
    { status: "ok" },
    { status: "skipped" },
    { status: "warning" },
  ]);
  expect(existsSync(archive)).toBe(false);
});

it("sends along a route only when asked, and never prints its URL", async () => {
  const requests: string[] = [];
  const server = createServer(({ method, url }, response) => {
    requests.push(`${method} ${url}`);
    response.writeHead(404).end();
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const config = `notify: [{name: ops, slack: "http://127.0.0.1:${(server.address() as any).port}/private"}]`;

  expect((await findings({}, config)).at(-1)).toMatchObject({ check: "route", status: "ok" });
  const sent = (await findings({ send: true }, config)).at(-1);
  expect(sent).toMatchObject({ status: "failed", remedy: expect.stringContaining("incoming webhook") });
  expect(JSON.stringify(sent)).not.toContain("private");
  expect(requests).toEqual(["HEAD /", "POST /private"]);
});
