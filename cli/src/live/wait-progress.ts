import { type Clock, SECOND } from "@spoor/core/general/clock";
import { printable } from "@spoor/core/general/printable";
import { formatDuration } from "@spoor/core/render/duration";
import type { Progress } from "@spoor/kube/wait/wait";

const REDRAW_MS = SECOND / 4;
const ERASE_LINE = "\r\x1b[K";

type Terminal = Pick<NodeJS.WriteStream, "isTTY" | "columns" | "write">;

/** One line that is redrawn, on a terminal only. It starts with the first update, so as not to erase a login prompt. */
export function showProgress(
  terminal: Terminal,
  clock: Clock,
): { update(this: void, progress: Progress): void; clear(): void } {
  const started = clock.monotonic();
  const end = new AbortController();
  let status: string | undefined;

  async function redraw(): Promise<void> {
    for (;;) {
      await clock.sleep(REDRAW_MS, end.signal);
      if (end.signal.aborted) return;
      if (status === undefined) continue;
      const elapsed = formatDuration(Math.max(SECOND, clock.monotonic() - started));
      // A line that wraps cannot be erased.
      terminal.write(ERASE_LINE + printable(`[${elapsed}] ${status}`).slice(0, (terminal.columns || 80) - 1));
    }
  }

  const isShown = terminal.isTTY;
  if (isShown) void redraw();
  return {
    update({ met, needed, next }) {
      status = `${met} of ${needed} met; ${next ? `${next.object}: ${next.reason}` : "waiting for a match"}`;
    },
    clear() {
      end.abort();
      if (isShown && status !== undefined) terminal.write(ERASE_LINE);
    },
  };
}
