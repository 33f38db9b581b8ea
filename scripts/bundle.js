// How all code for Node is bundled: the binary, the library and the Lambda functions.
import { copyFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { buildSync } from "esbuild";

/**
 * Bundles entry points into the folder `outdir`, with the files that they load when they run.
 * @param {string | string[]} entryPoints
 * @param {import("esbuild").BuildOptions & { outdir: string }} options
 */
export function bundle(entryPoints, options) {
  const { metafile } = buildSync({
    entryPoints: [entryPoints].flat(),
    bundle: true,
    format: "esm",
    platform: "node",
    target: "node20",
    minifyWhitespace: true,
    minifySyntax: true,
    // A native module, installed beside the binary (see package.json). Only an archive in a folder loads it.
    external: ["fs-native-extensions"],
    // node-fetch loads this polyfill, and its large table of Unicode, but then uses Node's own URL.
    alias: { "whatwg-url": "node:url" },
    // CommonJS dependencies expect these two.
    banner: {
      js: 'import{createRequire as __require_from}from"node:module";const require=__require_from(import.meta.url),__dirname=import.meta.dirname;',
    },
    ...options,
    metafile: true,
  });

  if (Object.keys(metafile.inputs).some((input) => input.includes("@bokuweb/zstd-wasm"))) {
    const zstd = dirname(createRequire(import.meta.url).resolve("@bokuweb/zstd-wasm"));
    copyFileSync(join(zstd, "zstd.wasm"), join(options.outdir, "zstd.wasm"));
  }
}
