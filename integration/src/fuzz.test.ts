import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, it } from "vitest";

// Far above what a run takes on a busy machine. It is there to end a parser that backtracks or loops.
const CAP_MS = 300_000;

it("survives fuzzing of every parser, within 256 MiB", { timeout: 2 * CAP_MS }, () => {
  const main = fileURLToPath(new URL("testing/fuzz/main.ts", import.meta.url));
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ["--max-old-space-size=256", "--import", "tsx", main],
    { encoding: "utf8", timeout: CAP_MS },
  );
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toContain("imported evidence");
});
