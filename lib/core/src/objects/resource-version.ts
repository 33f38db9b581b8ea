/** Stands before every real version. */
export const NO_VERSION = "0";

/** Versions from etcd count up. An aggregated API may use any text, which can only be tested for equality. */
export function isOrdered(version: string): boolean {
  return /^(0|[1-9]\d*)$/.test(version);
}

/** Negative, zero or positive; `NaN`, which fails every comparison, when the two have no order. */
export function compareVersions(a: string, b: string): number {
  if (a === b) return 0;
  if (!isOrdered(a) || !isOrdered(b)) return Number.NaN;
  return a.length - b.length || (a < b ? -1 : 1);
}
