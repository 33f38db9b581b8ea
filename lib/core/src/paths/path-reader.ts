import { SpoorError } from "../general/errors.ts";
import { MAX_NESTING } from "../general/json.ts";
import { printable } from "../general/printable.ts";

/** The element of a list whose `key` has this value: `[name=app]`. */
export interface Match {
  key: string;
  value: string;
}

/** A mapping's key, a list's index, or a match. */
export type PathStep = string | number | Match;
export type Path = PathStep[];

/** An error that shows the text, with a caret under the place. */
export function pathError(text: string, position: number, problem: string, example: string): SpoorError {
  const start = Math.max(0, position - 60);
  const head = printable(text.slice(start, position));
  const excerpt = head + printable(text.slice(position, position + 40));
  return new SpoorError(
    "invalid",
    `bad path: ${problem} at character ${position + 1}\n  ${excerpt}\n  ${" ".repeat(head.length)}^`,
    { hint: `Write it like ${example}.` },
  );
}

const EXAMPLE = 'spec.replicas, spec.ports[0], status.conditions[type=Ready] or metadata.labels["a.io/b"]';

export class PathReader {
  readonly #text: string;
  readonly #wildcards: boolean;
  #at: number;
  #end: number;

  constructor(text: string, wildcards: boolean) {
    this.#text = text;
    this.#wildcards = wildcards;
    this.#at = text.length - text.trimStart().length;
    this.#end = text.trimEnd().length;
  }

  read(): Path {
    // A simple JSONPath means the same as a path, so its wrapping is let through.
    if (this.#peek() === "{" && this.#text[this.#end - 1] === "}")
      [this.#at, this.#end] = [this.#at + 1, this.#end - 1];
    if (/^\$[.[]/.test(this.#text.slice(this.#at, this.#at + 2))) this.#at++;
    const path: Path = [];
    do {
      if (path.length > MAX_NESTING) throw this.#error("too many steps");
      const dotted = this.#take(".");
      if (this.#take("[")) path.push(this.#bracket());
      else if (dotted || path.length === 0) path.push(this.#bare(".[]=\"' ", "a key"));
      else throw this.#error('expected "." or "["');
    } while (this.#at < this.#end);
    return path;
  }

  #bracket(): PathStep {
    const start = this.#at;
    const isFilter = this.#take("?(@.");
    const isQuoted = this.#isAtQuote();
    const key = this.#word("[]=!<>()?", "an index, a quoted key or key=value");
    let step: PathStep;
    if (this.#take("==") || this.#take("=")) {
      step = { key, value: this.#word(isFilter ? ")" : "[]", "a value") };
      if (isFilter) this.#expect(")");
    } else if (isFilter) throw this.#error('expected "=="');
    else if (isQuoted || (key === "*" && this.#wildcards)) step = key;
    else if (/^\d{1,9}$/.test(key)) step = Number(key);
    else throw this.#error("expected an index, a quoted key or key=value", start);
    this.#expect("]");
    return step;
  }

  #word(stops: string, what: string): string {
    while (this.#take(" "));
    const word = this.#isAtQuote() ? this.#quoted() : this.#bare(stops, what).trimEnd();
    while (this.#take(" "));
    return word;
  }

  #bare(stops: string, what: string): string {
    const start = this.#at;
    for (let next = this.#peek(); next && !stops.includes(next); next = this.#peek()) {
      this.#at++;
      if (next !== "\\") continue;
      if (!this.#peek()) throw this.#error("expected a character after the backslash");
      this.#at++;
    }
    const word = this.#text.slice(start, this.#at);
    if (!word) throw this.#error(`expected ${what}`);
    return word.includes("\\") ? word.replaceAll(/\\(.)/gs, "$1") : word;
  }

  #quoted(): string {
    const start = this.#at;
    const quote = this.#text[this.#at++]!;
    while (!this.#take(quote)) {
      if (!this.#peek()) throw this.#error("this quote is never closed", start);
      this.#at += this.#peek() === "\\" ? 2 : 1;
    }
    const inner = this.#text.slice(start + 1, this.#at - 1);
    if (quote === "'") return inner.replaceAll(/\\(.)/gs, "$1");
    try {
      return JSON.parse(
        `"${inner.replaceAll(/\\./gs, (escape) => (escape === "\\." ? "." : escape))}"`,
      ) as string;
    } catch {
      throw this.#error("this string has an escape that JSON does not know", start);
    }
  }

  #isAtQuote(): boolean {
    return this.#peek() === '"' || this.#peek() === "'";
  }

  #peek(): string | undefined {
    return this.#at < this.#end ? this.#text[this.#at] : undefined;
  }

  #take(token: string): boolean {
    if (this.#at >= this.#end || !this.#text.startsWith(token, this.#at)) return false;
    this.#at += token.length;
    return true;
  }

  #expect(token: string): void {
    if (!this.#take(token)) throw this.#error(`expected "${token}"`);
  }

  #error(problem: string, position = this.#at): SpoorError {
    return pathError(this.#text, position, problem, EXAMPLE);
  }
}
