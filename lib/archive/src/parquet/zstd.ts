import { compress, decompress, init } from "@bokuweb/zstd-wasm";

// Node 20 has no zstd of its own. The WebAssembly build is a little slower than a native one, and needs no compiler.
await init();

// On Kubernetes objects, level 3 takes half as long again, and packs no better.
const LEVEL = 2;

export const compressors = { ZSTD: (bytes: Uint8Array): Uint8Array => compress(bytes, LEVEL) };
export const decompressors = { ZSTD: (bytes: Uint8Array): Uint8Array => decompress(bytes) };
