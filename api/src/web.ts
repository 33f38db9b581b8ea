/** Serves the web UI's built files. They hold no history, so they need no token: signing in happens in the page. */
import { readdir, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { gzipSync } from "node:zlib";
import { Hono } from "hono";
import { accepts } from "hono/accepts";
import { getMimeType } from "hono/utils/mime";
import { problemResponse } from "./problem.ts";

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join("; ");

interface WebFile {
  type: string;
  identity: Uint8Array<ArrayBuffer>;
  gzip: Uint8Array<ArrayBuffer>;
}

/** Mount it last: it answers every other path outside `/api` with the page, which has its own router. */
export function createWebUi(folder: string): Hono {
  let loading: Promise<Map<string, WebFile>> | undefined;
  return new Hono().get("*", async (c, next) => {
    const { path } = c.req;
    if (/^\/api(\/|$)/.test(path)) return next();
    const files = await (loading ??= readFiles(folder));
    // The name of each of these holds a hash of its content.
    const isAsset = path.startsWith("/assets/");
    const file = files.get(path) ?? (isAsset ? undefined : files.get("/index.html"));
    if (!file) {
      return files.size > 0
        ? problemResponse(404, "there is no such file", "Reload the page.")
        : problemResponse(404, "this build has no web UI", "`npm run build` makes it.");
    }
    const wanted = accepts(c, { header: "Accept-Encoding", supports: ["gzip"], default: "identity" });
    return c.body(wanted === "gzip" ? file.gzip : file.identity, 200, {
      "content-type": file.type,
      ...(wanted === "gzip" && { "content-encoding": "gzip" }),
      vary: "accept-encoding",
      "cache-control": isAsset ? "public, max-age=31536000, immutable" : "no-cache",
      "content-security-policy": POLICY,
      "referrer-policy": "no-referrer",
      "x-content-type-options": "nosniff",
    });
  });
}

/** All of them at once, half a megabyte, so that no request's path ever reaches the file system. */
async function readFiles(folder: string): Promise<Map<string, WebFile>> {
  const files = new Map<string, WebFile>();
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => [])) {
    if (!entry.isFile()) continue;
    const path = join(entry.parentPath, entry.name);
    const identity = await readFile(path);
    const type = getMimeType(path) ?? "application/octet-stream";
    files.set(`/${relative(folder, path).replaceAll(sep, "/")}`, {
      type,
      identity,
      gzip: gzipSync(identity),
    });
  }
  return files;
}
