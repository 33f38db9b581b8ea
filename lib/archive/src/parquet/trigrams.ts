/**
 * The set of all runs of three word characters in a text, without case. A search need not unpack a row group whose
 * set lacks one of the word's runs. Hashes and random names soon contain every run of their own letters, so a search
 * for one of those gains little.
 */
import { compressors, decompressors } from "./zstd.ts";

const WORD_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-";
/** Every other byte has the code 0. */
const CODES = Uint8Array.from(
  { length: 256 },
  (_, byte) => WORD_CHARACTERS.indexOf(String.fromCharCode(byte).toLowerCase()) + 1,
);
const RADIX = WORD_CHARACTERS.length + 1;

export class Trigrams {
  /** A byte for each run, since setting one is quicker than setting a bit. They pack just as well. */
  readonly #isPresent = new Uint8Array(RADIX ** 3);

  add(bytes: Uint8Array): void {
    const isPresent = this.#isPresent;
    for (let i = 0, first = 0, second = 0; i < bytes.length; i++) {
      const third = CODES[bytes[i]!]!;
      isPresent[(first * RADIX + second) * RADIX + third] = 1;
      first = second;
      second = third;
    }
  }

  /** Gives the set as text for a file's footer, and empties it. */
  take(): string {
    const packed = Buffer.from(compressors.ZSTD(this.#isPresent)).toString("base64");
    this.#isPresent.fill(0);
    return packed;
  }
}

/** `false` is certain. */
export function mayContain(packed: string, word: string): boolean {
  const isPresent = decompressors.ZSTD(Buffer.from(packed, "base64"));
  const codes = Buffer.from(word).map((byte) => CODES[byte]!);
  return codes
    .subarray(2)
    .every((third, i) => isPresent[(codes[i]! * RADIX + codes[i + 1]!) * RADIX + third] === 1);
}

/** The key in a footer's metadata. */
export function trigramsKey(column: string, group: number): string {
  return `spoor.trigrams.${column}.${group}`;
}
