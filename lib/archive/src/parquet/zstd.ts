import { compress, decompress, init } from "@bokuweb/zstd-wasm";

// Node 20 has no zstd of its own. The WebAssembly build is a little slower than a native one, and needs no compiler.
await init();

// zstd gives its levels other settings for inputs of up to this size. There, level 1 packs Kubernetes objects as well
// as level 2, in two thirds of the time. Level 3 packs no better at any size.
const SMALL_INPUT_BYTES = 256 << 10;

export const compressors = {
  ZSTD: (bytes: Uint8Array): Uint8Array => compress(bytes, bytes.length <= SMALL_INPUT_BYTES ? 1 : 2),
};
export const decompressors = { ZSTD: (bytes: Uint8Array): Uint8Array => decompress(bytes) };
