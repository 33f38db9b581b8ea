import { type Clock, systemClock } from "@spoor/core/general/clock";
import type { Progress } from "@spoor/import/read-inputs";

export interface ProgressBar {
  update(this: void, progress: Progress): void;
  /** Call it before printing anything else, and at the end. */
  clear(this: void): void;
}

interface Terminal {
  isTTY?: boolean;
  columns?: number;
  write(text: string): unknown;
}

const WIDTH = 24;
const REDRAW_MS = 100;
const ERASE_LINE = "\r\u001b[K";

/** Draws nothing unless the stream is a terminal. */
export function createProgressBar(
  stream: Terminal = process.stderr,
  clock: Clock = systemClock,
): ProgressBar {
  let drawnAt: number | undefined;
  return {
    update(progress) {
      if (!stream.isTTY || clock.monotonic() - (drawnAt ?? -Infinity) < REDRAW_MS) return;
      drawnAt = clock.monotonic();
      // A line that wraps cannot be erased.
      stream.write(ERASE_LINE + describe(progress).slice(0, (stream.columns || 80) - 1));
    },
    clear() {
      if (drawnAt !== undefined) stream.write(ERASE_LINE);
      drawnAt = undefined;
    },
  };
}

function describe({ bytes, totalBytes, objects }: Progress): string {
  const counts = `${objects.toLocaleString("en-US")} objects, ${(bytes / 1e6).toFixed(1)} MB`;
  if (!totalBytes) return counts;
  const share = Math.min(1, bytes / totalBytes);
  return `${"█".repeat(Math.floor(share * WIDTH)).padEnd(WIDTH, "░")} ${Math.floor(share * 100)}%  ${counts}`;
}
