import { createHash } from "node:crypto";

/** A file name holds 255 bytes, and a key puts a prefix or an extension around the segment. */
const MAX_LENGTH = 160;
const HASH_LENGTH = 32;

/**
 * Any name as one segment of a key, never shared with another name. Capitals are escaped too, since many disks
 * ignore case. A long name is cut and ends in `~` and a hash, so a segment cannot always be decoded.
 */
export function encodeSegment(name: string): string {
  // A dot at either end is special to file systems.
  const encoded = name.replaceAll(/[^a-z0-9._-]|^\.|\.$/gu, percentEncode);
  if (encoded.length <= MAX_LENGTH) return encoded;

  let cut = MAX_LENGTH - HASH_LENGTH - 1;
  // Back to the start of a character, as engines decode partition values and reject broken UTF-8.
  while (/%.?$/.test(encoded.slice(0, cut)) || /^%[89AB]/.test(encoded.slice(cut))) cut--;
  return `${encoded.slice(0, cut)}~${createHash("sha256").update(name).digest("hex").slice(0, HASH_LENGTH)}`;
}

function percentEncode(character: string): string {
  return Buffer.from(character).toString("hex").toUpperCase().replaceAll(/../g, "%$&");
}
