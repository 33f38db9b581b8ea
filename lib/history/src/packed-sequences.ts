/**
 * A sequence for each of many numbered clusters, as short text: a list of integers in base 32, in order of number.
 * Each is a sequence plus one. A 0 says that the next integer counts numbers that are left out.
 */

// The first half of the alphabet ends an integer, and the second half says that more of its digits follow.
const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
const BASE = DIGITS.length / 2;

export function packSequences(sequences: ReadonlyMap<number, number>): string {
  let [text, previous] = ["", 0];
  for (const number of Float64Array.from(sequences.keys()).sort()) {
    if (number > previous + 1) text += digitsOf(0) + digitsOf(number - previous - 1);
    text += digitsOf(sequences.get(number)! + 1);
    previous = number;
  }
  return text;
}

/** Gives `undefined` for text that `packSequences` cannot have made. */
export function unpackSequences(text: string): Map<number, number> | undefined {
  const sequences = new Map<number, number>();
  let [number, integer, isSkip, isWhole] = [0, 0, false, true];
  for (const character of text) {
    const digit = DIGITS.indexOf(character);
    integer = integer * BASE + (digit % BASE);
    if (digit < 0 || !Number.isSafeInteger(integer)) return undefined;
    isWhole = digit < BASE;
    if (!isWhole) continue;
    if (isSkip) number += integer;
    else if (integer > 0) sequences.set(++number, integer - 1);
    isSkip = !isSkip && integer === 0;
    integer = 0;
  }
  return isWhole && !isSkip ? sequences : undefined;
}

function digitsOf(integer: number): string {
  let text = DIGITS[integer % BASE]!;
  for (let rest = Math.floor(integer / BASE); rest > 0; rest = Math.floor(rest / BASE))
    text = DIGITS[BASE + (rest % BASE)]! + text;
  return text;
}
