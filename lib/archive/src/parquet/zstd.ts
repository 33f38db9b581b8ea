import { compress, decompress, init } from "@bokuweb/zstd-wasm";

// Node 20 has no zstd of its own. The WebAssembly build is a little slower than a native one, and needs no compiler.
await init();

const LEVEL = 3;

export const compressors = { ZSTD: (bytes: Uint8Array): Uint8Array => compress(bytes, LEVEL) };
export const decompressors = { ZSTD: (bytes: Uint8Array): Uint8Array => decompress(bytes) };
