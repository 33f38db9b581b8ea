import { copyFile, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";

await rm("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/main.ts"],
  outdir: "dist",
  bundle: true,
  // Each command is a chunk of its own, so that none pays for another's libraries.
  splitting: true,
  // Native modules are installed beside the bundle: see the root package.json.
  external: ["fs-native-extensions"],
  // node-fetch loads this polyfill, and its large table of Unicode, but then uses Node's own URL.
  alias: { "whatwg-url": "node:url" },
  format: "esm",
  platform: "node",
  target: "node20",
  minifyWhitespace: true,
  minifySyntax: true,
  // CommonJS dependencies expect these two.
  banner: {
    js: 'import{createRequire as __require_from}from"node:module";const require=__require_from(import.meta.url),__dirname=import.meta.dirname;',
  },
});

const zstd = dirname(createRequire(import.meta.url).resolve("@bokuweb/zstd-wasm"));
await copyFile(join(zstd, "zstd.wasm"), "dist/zstd.wasm");
