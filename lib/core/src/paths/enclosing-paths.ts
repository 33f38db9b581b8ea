import { appendStep, type Path, parsePath } from "./path.ts";

/**
 * The paths themselves if they have no more than `room` characters together. Otherwise the longest give way to paths
 * that enclose them. A top-level key and a key of `metadata` always stay, so the result may still be longer.
 */
export function enclosingPaths(paths: string[], room: number): string[] {
  const fits = (some: string[]): boolean => some.reduce((sum, { length }) => sum + length, 0) <= room;
  if (fits(paths)) return paths;
  const parsed = paths.map(parsePath);
  for (let maxLength = 256; ; maxLength >>= 1) {
    const shorter = [...new Set(parsed.map((path) => startOf(path, maxLength)))];
    if (fits(shorter) || maxLength === 0) return shorter;
  }
}

function startOf(path: Path, maxLength: number): string {
  const fewestSteps = path[0] === "metadata" ? 2 : 1;
  let start = "";
  for (const [depth, step] of path.entries()) {
    const longer = appendStep(start, step);
    if (depth >= fewestSteps && longer.length > maxLength) break;
    start = longer;
  }
  return start;
}
