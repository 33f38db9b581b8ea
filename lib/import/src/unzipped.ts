import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { type Bytes, peek } from "./peek.ts";

/** A file's content, whether or not it is gzipped. Its name cannot tell, since stdin has none. */
export async function* unzipped(source: Bytes): Bytes {
  const [head, bytes] = await peek(source);
  if (head[0] !== 0x1f || head[1] !== 0x8b) return yield* bytes;
  // The callback is empty because a failure also reaches whoever reads the result.
  yield* pipeline(Readable.from(bytes), createGunzip({ chunkSize: 256 * 1024 }), () => {});
}
