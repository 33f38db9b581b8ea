/** An audit batch can be larger than the collector's memory, so it is read in parts, as it arrives. */
import { JsonScanner, OPEN_BRACKET } from "@spoor/core/general/json-scanner";

/** Parsing takes many times a text's size, so parts are kept small. */
const PART_BYTES = 1 << 20;
/** An event holds two objects of up to 3 MiB. Only the answer to a `deletecollection` can be larger. */
export const MAX_EVENT_BYTES = 16 << 20;
/** An empty list reads as no event, and keeps the commas around it valid. */
const NO_EVENT = Buffer.from("[]");

export class TooLargeError extends Error {}

interface Limits {
  maxBytes: number;
  /** One event was left out. The rest of its batch is still read. */
  onEventTooLarge(): void;
}

/** The list that is being read: the batch itself, or one of its fields. */
interface OpenList {
  depth: number;
  /** How many of the held pieces lead up to its first element. */
  openingPieces: number;
  /** Where among the held pieces the current element starts, if one is open. */
  elementAt?: number | undefined;
}

/**
 * Gives JSON texts, each of which has the batch's own envelope around some of its events. A small batch comes whole.
 * Throws `TooLargeError` if the body is over the limit, or is large and has no list to split.
 */
export async function* splitBatch(chunks: AsyncIterable<Buffer>, limits: Limits): AsyncGenerator<string> {
  const scanner = new JsonScanner({ stringsSpanPieces: true });
  const held: Buffer[] = [];
  let [heldBytes, totalBytes] = [0, 0];
  let list: OpenList | undefined;
  let isSkipping = false;
  for await (const chunk of chunks) {
    if ((totalBytes += chunk.length) > limits.maxBytes) throw new TooLargeError();
    let from = 0;
    const holdUpTo = (end: number): void => {
      if (!isSkipping) heldBytes += held[held.push(chunk.subarray(from, end)) - 1]!.length;
      from = end;
    };
    for (let at = -1; (at = scanner.nextBracket(chunk, at + 1, list ? list.depth + 1 : 2)) >= 0;) {
      if (!list) {
        if (chunk[at] !== OPEN_BRACKET) continue;
        holdUpTo(at + 1);
        list = { depth: scanner.depth, openingPieces: held.length };
      } else if (scanner.depth > list.depth) {
        holdUpTo(at);
        if (heldBytes >= PART_BYTES) {
          yield closed(Buffer.concat(held).toString(), list);
          [held.length, heldBytes] = [list.openingPieces, 0];
        }
        list.elementAt = held.length;
      } else if (scanner.depth === list.depth) {
        holdUpTo(at + 1);
        [list.elementAt, isSkipping] = [undefined, false];
      } else list = undefined;
    }
    holdUpTo(chunk.length);
    if (heldBytes <= PART_BYTES + MAX_EVENT_BYTES) continue;
    if (list?.elementAt === undefined) throw new TooLargeError();
    for (const piece of held.splice(list.elementAt, Infinity, NO_EVENT)) heldBytes -= piece.length;
    isSkipping = true;
    limits.onEventTooLarge();
  }
  yield Buffer.concat(held).toString();
}

/** Ends a text that stops just before an element. */
function closed(text: string, { depth }: OpenList): string {
  const trimmed = text.trimEnd();
  return `${trimmed.endsWith(",") ? trimmed.slice(0, -1) : trimmed}${depth === 1 ? "]" : "]}"}`;
}
