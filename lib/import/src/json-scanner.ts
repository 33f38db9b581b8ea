const [QUOTE, BACKSLASH, COMMA, SPACE] = [0x22, 0x5c, 0x2c, 0x20];
export const [OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = [0x7b, 0x7d, 0x5b, 0x5d];

/** Finds where a JSON object or array ends, a line at a time, without judging what is in it. */
export class JsonScanner {
  #depth = 0;
  #last = 0;

  /** Whether an array's next element could start here. */
  get expectsElement(): boolean {
    return this.#last === OPEN_BRACKET || this.#last === COMMA;
  }

  /** The offset just after the value's end, or -1 if it goes on. No string spans lines, even in a broken file. */
  scan(line: Buffer): number {
    for (let i = 0; i < line.length; i++) {
      const byte = line[i] ?? 0;
      if (byte <= SPACE) continue;
      this.#last = byte;
      if (byte === QUOTE) {
        for (i++; i < line.length && line[i] !== QUOTE; i++) if (line[i] === BACKSLASH) i++;
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        this.#depth++;
      } else if ((byte === CLOSE_BRACE || byte === CLOSE_BRACKET) && --this.#depth === 0) {
        return i + 1;
      }
    }
    return -1;
  }
}
