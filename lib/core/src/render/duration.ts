import { DAY, HOUR, MINUTE, SECOND } from "../general/clock.ts";

const UNITS = [
  ["d", DAY],
  ["h", HOUR],
  ["m", MINUTE],
  ["s", SECOND],
] as const;

/** At most two units, as in `3h20m`. */
export function formatDuration(ms: number): string {
  const index = UNITS.findIndex(([, size]) => ms >= size);
  if (index < 0) return `${Math.max(0, Math.round(ms))}ms`;
  const [unit, size] = UNITS[index]!;
  const [smallerUnit, smallerSize] = UNITS[index + 1] ?? ["", Infinity];
  const rest = Math.floor((ms % size) / smallerSize);
  return `${Math.floor(ms / size)}${unit}${rest ? rest + smallerUnit : ""}`;
}

/** As in "the clock is 3h ahead of the API server's". */
export function describeSkew(skewMs: number): string {
  return `${formatDuration(Math.abs(skewMs))} ${skewMs > 0 ? "ahead of" : "behind"} the API server's`;
}
