import { accessSync, constants, existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { lock } from "proper-lockfile";
import { runProgram } from "./child.ts";

const TOOLS = fileURLToPath(new URL("../../../.tools", import.meta.url));

const CONDA_PACKAGES: Record<string, string> = {
  "kube-apiserver": "kubernetes-server",
  "kube-controller-manager": "kubernetes-server",
  kubectl: "kubernetes-client",
  etcd: "etcd",
  minio: "minio-server",
};

/** The path of a program: from PATH, or else installed from conda-forge into `.tools/`. */
export async function findProgram(name: string): Promise<string> {
  const found = onPath(name);
  if (found) return found;
  if (!CONDA_PACKAGES[name]) throw new Error(`${name} is not on PATH. Install it to run these tests.`);
  const folder = await installOnce("conda", async (prefix) => {
    const micromamba = onPath("micromamba");
    if (!micromamba) {
      const missing = Object.keys(CONDA_PACKAGES).filter((program) => !onPath(program));
      throw new Error(
        `Not on PATH: ${missing.join(", ")}. Install them, or micromamba, which can fetch them.`,
      );
    }
    const packages = new Set(Object.values(CONDA_PACKAGES));
    await runProgram(micromamba, ["create", "-y", "-q", "-p", prefix, "-c", "conda-forge", ...packages]);
  });
  return join(folder, "bin", name);
}

/**
 * Gives the folder `.tools/<name>`, which `install` must create and fill. Test files that run in parallel
 * wait for the first, and an interrupted installation starts over.
 */
export async function installOnce(name: string, install: (folder: string) => Promise<void>): Promise<string> {
  const folder = join(TOOLS, name);
  const marker = join(folder, ".installed");
  if (existsSync(marker)) return folder;
  await mkdir(TOOLS, { recursive: true });
  const retries = { retries: 1200, minTimeout: 500, maxTimeout: 500 };
  const unlock = await lock(folder, { realpath: false, stale: 30_000, retries });
  try {
    if (!existsSync(marker)) {
      await rm(folder, { recursive: true, force: true });
      await install(folder);
      await writeFile(marker, "");
    }
    return folder;
  } finally {
    await unlock();
  }
}

function onPath(name: string): string | undefined {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name));
  return candidates.find((path) => {
    try {
      accessSync(path, constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}
