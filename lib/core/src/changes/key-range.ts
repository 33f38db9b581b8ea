/** Keys in `[from, to)`. A `to` of `null` has no end. */
export interface KeyRange {
  from: string;
  to: string | null;
}

export const ALL_KEYS: KeyRange = { from: "", to: null };

/** `namespace/name`, or `/name` for a cluster-scoped object. */
export function keyOf(metadata: { namespace?: string | undefined; name: string }): string {
  return `${metadata.namespace ?? ""}/${metadata.name}`;
}

/** The first key that sorts after this one. */
export function keyAfter(key: string): string {
  return `${key}\0`;
}

/** A scope's range: one namespace, or all. */
export function rangeOfNamespace(namespace: string | undefined): KeyRange {
  // "0" is the character after "/", so the range ends just after the namespace's last key.
  return namespace === undefined ? ALL_KEYS : { from: `${namespace}/`, to: `${namespace}0` };
}

/** The namespace that holds the whole range, if one does. */
export function namespaceOfRange({ from, to }: KeyRange): string | undefined {
  const namespace = from.slice(0, Math.max(0, from.indexOf("/")));
  return namespace && to !== null && compareKeys(to, `${namespace}0`) <= 0 ? namespace : undefined;
}

export function inRange(key: string, { from, to }: KeyRange): boolean {
  return compareKeys(from, key) <= 0 && (to === null || compareKeys(key, to) < 0);
}

/** The order of UTF-8 bytes, in which the API server pages a list. JavaScript's `<` differs for emoji. */
export function compareKeys(a: string, b: string): number {
  const length = Math.min(a.length, b.length);
  for (let i = 0; i < length; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return (a.codePointAt(i) ?? 0) - (b.codePointAt(i) ?? 0);
  }
  return a.length - b.length;
}
