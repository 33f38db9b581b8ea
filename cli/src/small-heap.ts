import { setFlagsFromString } from "node:v8";

/**
 * For commands that stream, whose garbage dies young. V8 would grow its nursery to 32 MiB, and the buffers
 * that wait there to be collected weigh as much again. Call it before the command's libraries load, since
 * loading them grows the nursery already. Unlike most of V8's flags, these two are still read after the start.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=20");
}
