import { setFlagsFromString } from "node:v8";

/**
 * For commands that stream, whose garbage dies young. V8 would grow its nursery to 32 MiB, and the buffers
 * that wait there to be collected weigh as much again. Call it before the command's libraries load, since
 * loading them grows the nursery already. Unlike most of V8's flags, these two are still read after the start.
 */
export function keepHeapSmall(): void {
  setFlagsFromString("--semi-space-growth-factor=1 --heap-growing-percent=20");
}

/**
 * For commands that hold rows until they commit them. Those outlive the nursery, and V8 would let the heap grow to
 * four times what is in use before it collects them.
 */
export function limitHeapGrowth(): void {
  setFlagsFromString("--heap-growing-percent=60");
}
