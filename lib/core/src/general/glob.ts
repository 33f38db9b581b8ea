export type Predicate<T> = (value: T) => boolean;

export function isGlob(text: string): boolean {
  return text.includes("*");
}

/** `*` matches any text, `/` included. Each literal part is searched for once, so nothing backtracks. */
export function globMatcher(glob: string): Predicate<string> {
  const [first = "", ...middle] = glob.split("*");
  const last = middle.pop();
  if (last === undefined) return (text) => text === glob;
  return (text) => {
    if (!text.startsWith(first)) return false;
    let position = first.length;
    for (const part of middle) {
      const found = text.indexOf(part, position);
      if (found < 0) return false;
      position = found + part.length;
    }
    return text.length - last.length >= position && text.endsWith(last);
  };
}

/** Passes what matches a plain term, if there is any, and no term with a leading `!`. */
export function termsMatcher<T>(
  terms: readonly string[],
  compile: (term: string) => Predicate<T>,
): Predicate<T> {
  const wanted = terms.filter((term) => !term.startsWith("!")).map((term) => compile(term));
  const unwanted = terms.filter((term) => term.startsWith("!")).map((term) => compile(term.slice(1)));
  return (value) =>
    (wanted.length === 0 || wanted.some((test) => test(value))) && !unwanted.some((test) => test(value));
}

/** An empty list passes everything. */
export function globsMatcher(globs: readonly string[]): Predicate<string> {
  return termsMatcher(globs, globMatcher);
}

export function listOf<T>(value: T | T[] | undefined): T[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? value : [value];
}
