import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { EMPTY_CONFIG } from "@spoor/core/config/config-types";
import { afterEach, beforeEach, expect, it } from "vitest";
import { loadConfig } from "./config-file.ts";

const start = process.cwd();
let folder: string;
beforeEach(() => process.chdir((folder = mkdtempSync(join(tmpdir(), "spoor-config-")))));
afterEach(() => {
  process.chdir(start);
  rmSync(folder, { recursive: true });
});

it("needs no file, unless one is named", async () => {
  expect(await loadConfig(undefined)).toBe(EMPTY_CONFIG);
  await expect(loadConfig("other.yaml")).rejects.toThrow("cannot read the configuration other.yaml");
});

it.each(["utf8", "utf16le"] as const)("reads ./spoor.yaml as Windows saves it in %s", async (encoding) => {
  writeFileSync("spoor.yaml", "\ufeffignore:\r\n  - paths: [data.é]\r\n", encoding);
  expect((await loadConfig(undefined)).ignore).toEqual([{ paths: ["data.é"] }]);
});

it("refuses a file that is too large", async () => {
  writeFileSync("spoor.yaml", "#".repeat(5_000_000));
  await expect(loadConfig(undefined)).rejects.toThrow("larger than 1 MiB");
});
