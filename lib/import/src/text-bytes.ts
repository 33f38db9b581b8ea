import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

type Bytes = AsyncIterable<Buffer>;

/** A file's text as UTF-8, whether it was saved as that, as UTF-16 with a byte order mark, or gzipped. */
export async function* textBytes(source: Bytes): AsyncGenerator<Buffer> {
  const [head, bytes] = await peek(source);
  const isGzip = head[0] === 0x1f && head[1] === 0x8b;
  const [start, text] = isGzip ? await peek(gunzip(bytes)) : [head, bytes];
  const encoding = getBOMEncoding(start) ?? "utf-8";
  if (encoding === "utf-8") return yield* text;
  const decoder = new TextDecoder(encoding);
  for await (const chunk of text) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

function gunzip(bytes: Bytes): Bytes {
  // A failure reaches whoever reads the result.
  return pipeline(Readable.from(bytes), createGunzip({ chunkSize: 256 * 1024 }), () => {});
}

/** At least the first two bytes, and then the whole stream. */
async function peek(source: Bytes): Promise<[Buffer, Bytes]> {
  const iterator = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (head.length < 2) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  async function* whole(): Bytes {
    try {
      yield head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return [head, whole()];
}
