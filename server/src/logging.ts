import { stringifyJson } from "@spoor/core/general/json";
import type { Logger } from "@spoor/core/general/logger";
import { printable } from "@spoor/core/general/printable";
import { pino } from "pino";

export interface LoggingOptions {
  logLevel: string;
  logFormat?: string;
}

export function defaultLogFormat(): string {
  return process.stderr.isTTY ? "text" : "json";
}

/** Logs to stderr. */
export function createLogger({ logLevel, logFormat = defaultLogFormat() }: LoggingOptions): Logger {
  const format = logFormat === "text" ? asText : (line: string): string => line.trimEnd();
  return pino(
    {
      level: logLevel,
      base: undefined,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (level) => ({ level }) },
    },
    { write: (line: string) => void process.stderr.write(`${printable(format(line))}\n`) },
  );
}

function asText(line: string): string {
  const { level, time, msg, ...fields } = JSON.parse(line) as Record<string, string>;
  const details = Object.entries(fields).map(
    ([key, value]) =>
      `${key}=${/^\S+$/.test(value) && typeof value === "string" ? value : stringifyJson(value)}`,
  );
  return [new Date(time!).toTimeString().slice(0, 8), level!.padEnd(5), msg, ...details].join(" ");
}
