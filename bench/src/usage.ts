import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

export const BINARY = fileURLToPath(new URL("../../bin/spoor.js", import.meta.url));

export interface Usage {
  /** User and system time, of all threads. */
  cpuMs: number;
  peakMiB: number;
}

const REPORT_AT_EXIT = `data:text/javascript,import{writeSync}from"node:fs";process.on("exit",()=>writeSync(3,JSON.stringify(process.resourceUsage())))`;

/** Runs Node to its end. */
export async function usageOfNode(args: string[], env: NodeJS.ProcessEnv = {}): Promise<Usage> {
  const child = spawn(process.execPath, ["--import", REPORT_AT_EXIT, ...args], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "ignore", "pipe", "pipe"],
  });
  const [report, errors] = await Promise.all([
    text(child.stdio[3] as Readable),
    text(child.stderr!),
    once(child, "exit"),
  ]);
  if (child.exitCode !== 0) throw new Error(`node ${args.join(" ")} failed:\n${errors}`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(report) as NodeJS.ResourceUsage;
  return { cpuMs: (userCPUTime + systemCPUTime) / 1000, peakMiB: maxRSS / 1024 };
}

const MS_PER_TICK = 10;

/** So far, for any running process. It needs Linux. */
export function usageOf(pid: number): Usage & { residentMiB: number } {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)!.split(" ");
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const mib = (field: string): number => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
  return {
    cpuMs: (Number(stat[11]) + Number(stat[12])) * MS_PER_TICK,
    peakMiB: mib("VmHWM"),
    residentMiB: mib("VmRSS"),
  };
}

/** Of this process. */
export async function cpuMsOf(work: () => unknown): Promise<number> {
  const start = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** From files and sockets alike. */
export function bytesReadBy(pid: number): number {
  return Number(/rchar: (\d+)/.exec(readFileSync(`/proc/${pid}/io`, "utf8"))?.[1]);
}
