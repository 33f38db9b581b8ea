/** Runs the built binary as a user would. */
import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { type Child, startChild } from "./servers/child.ts";
import { freePort } from "./servers/ports.ts";

export const BINARY = fileURLToPath(new URL("../../bin/spoor.js", import.meta.url));

export interface Outcome {
  status: number;
  stdout: string;
  stderr: string;
}

export interface Service extends Child {
  url: string;
  /** The parsed reply to a GET. */
  get(path: string, token?: string): Promise<any>;
}

/** A user with a home folder of their own, and so no kubeconfig, state or spoor.yaml. Call `cleanUp` at the end. */
export function createUser(extraEnv: NodeJS.ProcessEnv = {}) {
  const home = mkdtempSync(join(tmpdir(), "spoor-user-"));
  const env = {
    HOME: home,
    XDG_STATE_HOME: "",
    SPOOR_STATE_DIR: "",
    KUBECONFIG: "",
    KUBERNETES_SERVICE_HOST: "",
    TZ: "UTC",
    FORCE_COLOR: "",
    NODE_ENV: "",
    ...extraEnv,
  };
  const children: Child[] = [];

  function run(args: string[], options: { input?: string; env?: NodeJS.ProcessEnv } = {}): Promise<Outcome> {
    return new Promise((resolve) => {
      const settings = {
        cwd: home,
        env: { ...process.env, ...env, ...options.env },
        maxBuffer: 2 ** 28,
        timeout: 120_000,
      };
      const child = execFile(process.execPath, [BINARY, ...args], settings, (_, stdout, stderr) =>
        resolve({ status: child.exitCode ?? -1, stdout, stderr }),
      );
      child.stdin?.on("error", () => {}).end(options.input);
    });
  }

  function start(args: string[], options: { env?: NodeJS.ProcessEnv } = {}): Child {
    const child = startChild(process.execPath, [BINARY, ...args], {
      cwd: home,
      env: { ...env, ...options.env },
    });
    children.push(child);
    return child;
  }

  return {
    home,
    run,
    start,
    /** Runs with `-o json`, and gives the lines. It must succeed. */
    async json(args: string[]): Promise<any[]> {
      const { status, stdout, stderr } = await run([...args, "-o", "json"]);
      if (status !== 0) throw new Error(`spoor ${args.join(" ")} exited with ${status}:\n${stderr}`);
      return stdout
        .split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line));
    },
    /** Starts a long-running command on a free port, and waits until it is ready. */
    async serve(args: string[], options: { env?: NodeJS.ProcessEnv; port?: number } = {}): Promise<Service> {
      const address = `127.0.0.1:${options.port ?? (await freePort())}`;
      const url = `http://${address}`;
      const child = start([...args, "--listen", address], options);
      await child.waitUntil(async () => (await fetch(`${url}/readyz`)).ok);
      const get = async (path: string, token?: string) =>
        (await fetch(url + path, { headers: token ? { authorization: `Bearer ${token}` } : {} })).json();
      return { ...child, url, get };
    },
    async cleanUp() {
      await Promise.all(children.map((child) => child.stop("SIGKILL")));
      rmSync(home, { recursive: true, force: true });
    },
  };
}

export type User = ReturnType<typeof createUser>;
