/** A shorter value turns up in other text by chance. */
const MIN_LENGTH = 6;
/** This much of a value counts as a copy of it. The bound keeps a search linear, and any label is shorter. */
const MAX_LENGTH = 64;

/** Finds hidden values inside other text, in a time that does not depend on how many values there are. */
export class CopyFinder {
  /** Most objects have nothing to search, so values are indexed only at the next search. */
  readonly #unindexed: string[] = [];
  readonly #forms = new Set<string>();
  /** How long the forms are that start with the same `MIN_LENGTH` characters. */
  readonly #lengthsByStart = new Map<string, Set<number>>();

  add(value: string): void {
    this.#unindexed.push(value);
  }

  findsIn(text: string): boolean {
    for (const value of this.#unindexed.splice(0)) this.#index(value.trim());
    for (let at = 0; at + MIN_LENGTH <= text.length; at++) {
      for (const length of this.#lengthsByStart.get(text.slice(at, at + MIN_LENGTH)) ?? []) {
        if (this.#forms.has(text.slice(at, at + length))) return true;
      }
    }
    return false;
  }

  #index(value: string): void {
    if (value.length < MIN_LENGTH) return;
    // The cut can split a character, so it is made well past the part that counts.
    for (const encoded of encodingsOf(value.slice(0, 2 * MAX_LENGTH))) {
      const [start, form] = [encoded.slice(0, MIN_LENGTH), encoded.slice(0, MAX_LENGTH)];
      this.#forms.add(form);
      this.#lengthsByStart.set(
        start,
        (this.#lengthsByStart.get(start) ?? new Set<number>()).add(form.length),
      );
    }
  }
}

/** The ways in which a value is commonly written inside other text. */
export function encodingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const json = JSON.stringify(value).slice(1, -1);
  const goJson = json.replaceAll(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  const url = encodeURIComponent(bytes.toString());
  return [...new Set([value, json, goJson, url, bytes.toString("base64").replace(/={1,2}$/, "")])];
}
