const [QUOTE, BACKSLASH, COMMA, SPACE] = [0x22, 0x5c, 0x2c, 0x20];
export const [OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET] = [0x7b, 0x7d, 0x5b, 0x5d];

/**
 * Follows the nesting of JSON through its UTF-8 bytes, without parsing or judging it.
 * The text may come in pieces. A string ends with its piece, so that one broken line cannot swallow the next,
 * unless `stringsSpanPieces` is set for pieces that are cut anywhere.
 */
export class JsonScanner {
  #depth = 0;
  #lastByte = 0;
  #lastString = 0;
  readonly #stringsSpanPieces: boolean;
  /** Where in the next piece an open string goes on: at 1, if this piece ended in a backslash. */
  #stringResumesAt: number | undefined;

  constructor({ stringsSpanPieces = false } = {}) {
    this.#stringsSpanPieces = stringsSpanPieces;
  }

  /** How many objects and arrays are open. */
  get depth(): number {
    return this.#depth;
  }

  /** The offset of the latest string's opening quote. Just inside an object or array, that string is its key. */
  get lastString(): number {
    return this.#lastString;
  }

  /** Whether an array's next element could start here. */
  get expectsElement(): boolean {
    return this.#lastByte === OPEN_BRACKET || this.#lastByte === COMMA;
  }

  /**
   * Reads on until an object or array at the given level, or a shallower one, opens or closes. The outermost is at
   * level 1. Gives the offset of that bracket, or -1 if the bytes end first.
   */
  nextBracket(bytes: Uint8Array, from: number, level: number): number {
    const start =
      this.#stringResumesAt === undefined ? from : this.#endOfString(bytes, this.#stringResumesAt) + 1;
    for (let i = start; i < bytes.length; i++) {
      const byte = bytes[i]!;
      if (byte <= SPACE) continue;
      this.#lastByte = byte;
      if (byte === QUOTE) {
        this.#lastString = i;
        i = this.#endOfString(bytes, i + 1);
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) {
        if (++this.#depth <= level) return i;
      } else if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) {
        if (this.#depth-- <= level) return i;
      }
    }
    return -1;
  }

  /** The offset just after the outermost value's end, or -1 if it goes on beyond these bytes. */
  endOfValue(bytes: Uint8Array): number {
    let at = this.nextBracket(bytes, 0, 1);
    if (at >= 0 && this.#depth > 0) at = this.nextBracket(bytes, at + 1, 1);
    return at < 0 ? -1 : at + 1;
  }

  #endOfString(bytes: Uint8Array, from: number): number {
    let i = from;
    for (; i < bytes.length && bytes[i] !== QUOTE; i++) if (bytes[i] === BACKSLASH) i++;
    if (this.#stringsSpanPieces) this.#stringResumesAt = i < bytes.length ? undefined : i - bytes.length;
    return i;
  }
}
