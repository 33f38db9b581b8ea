/** Serves the web UI's built files. They hold no history, so they need no token: signing in happens in the page. */
import { existsSync } from "node:fs";
import { serveStatic } from "@hono/node-server/serve-static";
import { Hono, type MiddlewareHandler } from "hono";
import { except } from "hono/combine";
import { compress } from "hono/compress";
import { secureHeaders } from "hono/secure-headers";
import { problemResponse } from "./problem.ts";

const SECURE_HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    requireTrustedTypesFor: ["'script'"],
  },
  xFrameOptions: "DENY",
  // This one binds the whole host and its subdomains, so it is for whoever ends TLS in front of Spoor to set.
  strictTransportSecurity: false,
  // Browsers honour these two only over HTTPS or on localhost, and log an error anywhere else.
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
});

/** Mount it last: it answers every other path outside `/api` with the page, which has its own router. */
export function createWebUi(folder: string): Hono {
  const app = new Hono();
  const serve = (path: string, ...handlers: MiddlewareHandler[]): Hono =>
    app.get(path, except("/api/*", ...handlers));
  if (!existsSync(folder))
    return serve("*", async () =>
      problemResponse(404, "this build has no web UI", "`npm run build` makes it."),
    );

  const files = serveStatic({ root: folder });
  serve("*", SECURE_HEADERS, compress({ threshold: 0 }));
  // The name of an asset holds a hash of its content, so it can be cached for good.
  serve("/assets/*", cached("public, max-age=31536000, immutable"), files, async () =>
    problemResponse(404, "there is no such file", "Reload the page."),
  );
  return serve("*", cached("no-cache"), files, serveStatic({ root: folder, path: "index.html" }));
}

function cached(policy: string): MiddlewareHandler {
  return async (c, next) => {
    await next();
    if (c.res.ok) c.header("cache-control", policy);
  };
}
