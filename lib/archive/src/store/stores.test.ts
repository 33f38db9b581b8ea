import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync } from "node:fs";
import { mkdir, readdir, rm, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { createMemoryStore } from "../testing/memory-store.ts";
import { listAll, storeContract } from "../testing/store-contract.ts";
import { createDirectoryStore } from "./directory.ts";
import { explainDiskError } from "./disk-errors.ts";
import { lockExclusively } from "./exclusive.ts";
import { openStore } from "./open.ts";

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), "spoor-store-"));
  onTestFinished(() => rm(folder, { recursive: true, force: true }));
  return folder;
}

function runScript(module: string, body: string) {
  const script = `import * as spoor from ${JSON.stringify(new URL(module, import.meta.url).href)}; ${body}`;
  const child = spawn(process.execPath, ["--import=tsx", "--input-type=module", "-e", script], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines: string[] = [];
  child.stdout.setEncoding("utf8").on("data", (text: string) => lines.push(...text.trim().split("\n")));
  return { lines, kill: () => (child.kill("SIGKILL"), once(child, "close")) };
}

describe("in memory", () => storeContract(createMemoryStore));

describe("a directory", () => {
  storeContract(() => createDirectoryStore(join(newFolder(), "archive")));

  it("lets no two processes win one swap, and is free after they are killed", async () => {
    const folder = newFolder();
    const store = createDirectoryStore(folder);
    await store.create("counter", Buffer.from("0"));
    const count = `const store = spoor.createDirectoryStore(${JSON.stringify(folder)});
      for (;;) {
        const { bytes, version } = await store.get("counter");
        const next = String(Number(bytes) + 1);
        if (await store.replace("counter", Buffer.from(next), version)) console.log(next);
      }`;
    const writers = [1, 2, 3].map(() => runScript("directory.ts", count));
    await expect.poll(() => writers.every(({ lines }) => lines.length > 20)).toBe(true);
    await Promise.all(writers.map(({ kill }) => kill()));

    const won = writers.flatMap(({ lines }) => lines);
    expect(new Set(won).size).toBe(won.length);
    expect(
      await store.replace("counter", Buffer.from("x"), (await store.get("counter"))!.version),
    ).toBeDefined();
  });

  it("hides and removes what a killed writer left", async () => {
    const folder = newFolder();
    await mkdir(join(folder, ".spoor"));
    await writeFile(join(folder, ".spoor/7.tmp"), "half");
    const store = createDirectoryStore(folder);
    expect(await listAll(store, "")).toEqual([]);
    await store.create("a", Buffer.from(""));
    expect((await readdir(join(folder, ".spoor"))).filter((name) => name.endsWith(".tmp"))).toEqual([]);
  });

  it("still moves versions forward after the clock has stepped back", async () => {
    const folder = newFolder();
    const store = createDirectoryStore(folder);
    await store.create("head", Buffer.from("a"));
    await utimes(join(folder, "head"), 4e9, 4e9);
    const version = await store.replace("head", Buffer.from("b"), (await store.get("head"))!.version);
    expect(Number.parseInt(version!)).toBeGreaterThan(4e18);
  });

  it.runIf(existsSync("/dev/full"))("explains a full disk", async () => {
    const error = await writeFile("/dev/full", "x").catch((thrown: unknown) => thrown);
    expect(explainDiskError(error, "write", "/data")).toMatchObject({
      message: "cannot write /data: the disk is full",
      hint: expect.stringContaining("Free some space"),
    });
  });
});

describe("lockExclusively", () => {
  it("admits one holder at a time", async () => {
    const folder = join(newFolder(), "new");
    const release = await lockExclusively(folder);
    await expect(lockExclusively(folder)).rejects.toMatchObject({ kind: "conflict" });
    await release();
    await lockExclusively(folder).then((again) => again());
  });

  it("is free as soon as its holder is killed", async () => {
    const folder = newFolder();
    const hold = `await spoor.lockExclusively(${JSON.stringify(folder)}); console.log("held"); setInterval(() => {}, 1000);`;
    const holder = runScript("exclusive.ts", hold);
    await expect.poll(() => holder.lines).toEqual(["held"]);
    await expect(lockExclusively(folder)).rejects.toThrow("already recording");
    await holder.kill();
    await lockExclusively(folder).then((release) => release());
  });
});

describe("openStore", () => {
  it("creates a missing folder for a writer only", async () => {
    const folder = join(newFolder(), "a/b");
    await expect(openStore(folder, { writing: false })).rejects.toMatchObject({ kind: "not-found" });
    await openStore(folder, { writing: true });
    expect((await openStore(folder, { writing: false })).location).toBe(folder);
  });

  it.each([true, false])("refuses a file (writing: %s)", async (writing) => {
    const file = join(newFolder(), "file");
    await writeFile(file, "");
    await expect(openStore(file, { writing })).rejects.toThrow("a file is where a folder should be");
  });

  it.each(["", "gs://bucket", "s3:/bucket", "s3://", "s3://127.0.0.1:9000/bucket"])(
    "refuses %j",
    (location) => expect(openStore(location, { writing: true })).rejects.toMatchObject({ kind: "invalid" }),
  );
});
