import { copyFileSync, cpSync, existsSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { SpoorError } from "@spoor/core/errors";
import { buildSync } from "esbuild";

export type HandlerName = "processor" | "upkeep" | "notifier" | "api" | "eks-audit";

export const HANDLERS = join(import.meta.dirname, "lambda");
const WEB_UI = join(import.meta.dirname, "../../web/dist");

/** Fills a folder that needs nothing beside it: index.mjs, zstd.wasm, spoor.yaml and, for the API, web/. */
export function bundleHandler(handler: HandlerName, config: string, folder: string): void {
  buildSync({
    entryPoints: [join(HANDLERS, `${handler}.ts`)],
    outfile: join(folder, "index.mjs"),
    bundle: true,
    // Only an archive in a folder loads it.
    external: ["fs-native-extensions"],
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
  copyFileSync(join(zstd, "zstd.wasm"), join(folder, "zstd.wasm"));
  // A file, because all of a function's variables together may have only 4 KB.
  writeFileSync(join(folder, "spoor.yaml"), config);
  if (handler === "api") copyWebUi(join(folder, "web"));
}

function copyWebUi(target: string): void {
  if (!existsSync(WEB_UI))
    throw new SpoorError("not-found", "the web UI is not built", { hint: "Run `npm run build`." });
  cpSync(WEB_UI, target, { recursive: true });
}
