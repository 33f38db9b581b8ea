import { execFile, spawn } from "node:child_process";
import { basename } from "node:path";
import type { Writable } from "node:stream";
import { setTimeout as delay } from "node:timers/promises";

export interface Child {
  readonly pid: number;
  /** The exit status, or the signal that ended it. */
  readonly exited: Promise<number | NodeJS.Signals>;
  running(): boolean;
  /** The end of what it wrote to stdout and stderr. */
  output(this: void): string;
  signal(signal: NodeJS.Signals): void;
  /** Polls until `check` is true. If the child exits or time runs out, stops it and throws with its output. */
  waitUntil(check: () => boolean | Promise<boolean>, timeoutMs?: number): Promise<void>;
  /** Sends the signal, and SIGKILL if that has not ended it after five seconds. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

const KEPT_OUTPUT = 1_000_000;

// The shell becomes the program, and leaves behind a subshell that reads a pipe from us. A line means that
// the program has ended. The end of the pipe means that we have, even by SIGKILL, which no handler would see.
const WITH_WATCHDOG = '(read -r _ <&3 || kill -9 $$) >/dev/null 2>&1 & exec "$@" 3<&-';

/** Starts a program that cannot outlive this process. `env` adds to the environment. */
export function startChild(
  program: string,
  args: readonly string[],
  options: { env?: NodeJS.ProcessEnv; cwd?: string } = {},
): Child {
  const child = spawn("/bin/sh", ["-c", WITH_WATCHDOG, "sh", program, ...args], {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      if (output.length > 2 * KEPT_OUTPUT) output = output.slice(-KEPT_OUTPUT);
    });
  }
  // The watchdog is already gone if a signal went to the whole process group.
  const watchdog = (child.stdio[3] as Writable).on("error", () => {});
  child.once("exit", () => watchdog.end("\n"));
  const exited = new Promise<number | NodeJS.Signals>((resolve, reject) => {
    child.once("close", (status, signal) => resolve(status ?? signal!)).once("error", reject);
  });
  const running = () => child.exitCode === null && child.signalCode === null;

  async function stop(signal: NodeJS.Signals = "SIGTERM") {
    child.kill(signal);
    const timer = setTimeout(() => child.kill("SIGKILL"), 5000);
    await exited.finally(() => clearTimeout(timer));
  }

  async function waitUntil(check: () => boolean | Promise<boolean>, timeoutMs = 120_000) {
    const deadline = Date.now() + timeoutMs;
    const passes = async () => check();
    while (!(await passes().catch(() => false))) {
      if (running() && Date.now() < deadline) {
        await delay(100);
        continue;
      }
      const problem = running() ? `was not ready after ${timeoutMs} ms` : "exited";
      await stop("SIGKILL");
      throw new Error(`${basename(program)} ${problem}:\n${output.slice(-4000)}`);
    }
  }

  return {
    pid: child.pid!,
    exited,
    running,
    output: () => output,
    signal: (signal) => void child.kill(signal),
    waitUntil,
    stop,
  };
}

/** Runs a program to its end and gives its stdout. Rejects with its stderr unless it exits with 0. */
export function runProgram(
  program: string,
  args: readonly string[],
  options: { input?: string; env?: NodeJS.ProcessEnv; cwd?: string } = {},
): Promise<string> {
  return new Promise((resolve, reject) => {
    const settings = { cwd: options.cwd, env: { ...process.env, ...options.env }, maxBuffer: 2 ** 28 };
    const child = execFile(program, args, settings, (error, stdout) =>
      error ? reject(error) : resolve(stdout),
    );
    // A program that does not read its input is judged by its exit status.
    child.stdin?.on("error", () => {}).end(options.input);
  });
}
