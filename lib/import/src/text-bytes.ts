import { Readable } from "node:stream";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { type Bytes, peek } from "./peek.ts";

/**
 * A file's text as UTF-8, also where Windows saved it as UTF-16. UTF-8 itself is not decoded here: each document is
 * checked on its own, so that a bad byte is reported with its line and costs no other document.
 */
export async function* textBytes(source: Bytes): Bytes {
  const [head, bytes] = await peek(source);
  const encoding = getBOMEncoding(head) ?? "utf-8";
  if (encoding === "utf-8") return yield* bytes;
  for await (const text of Readable.toWeb(Readable.from(bytes)).pipeThrough(new TextDecoderStream(encoding)))
    yield Buffer.from(text);
}
