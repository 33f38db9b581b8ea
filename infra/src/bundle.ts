import { cpSync, existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SpoorError } from "@spoor/core/general/errors";
import { bundle } from "../../scripts/bundle.js";

export type HandlerName = "processor" | "upkeep" | "notifier" | "api" | "eks-audit";

export const HANDLERS = join(import.meta.dirname, "lambda");
const WEB_UI = join(import.meta.dirname, "../../web/dist");

/** Fills a folder that needs nothing beside it: index.mjs, zstd.wasm, spoor.yaml and, for the API, web/. */
export function bundleHandler(handler: HandlerName, config: string, folder: string): void {
  bundle(join(HANDLERS, `${handler}.ts`), {
    outdir: folder,
    entryNames: "index",
    outExtension: { ".js": ".mjs" },
  });
  // A file, because all of a function's variables together may have only 4 KB.
  writeFileSync(join(folder, "spoor.yaml"), config);
  if (handler === "api") copyWebUi(join(folder, "web"));
}

function copyWebUi(target: string): void {
  if (!existsSync(WEB_UI))
    throw new SpoorError("not-found", "the web UI is not built", { hint: "Run `npm run build`." });
  cpSync(WEB_UI, target, { recursive: true });
}
