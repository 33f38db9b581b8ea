import { getRequestListener } from "@hono/node-server";
import { type ApiOptions, createApi } from "@spoor/api/app";
import { createWebUi } from "@spoor/api/web";
import { Hono } from "hono";
import type { Answerer } from "./request-limits.ts";

/** Answers the requests for the API, and for the web UI that is built in `webFolder`. */
export function answerHistory({ webFolder, ...options }: ApiOptions & { webFolder: string }): Answerer {
  const app = new Hono().route("/", createApi(options)).route("/", createWebUi(webFolder));
  // The adaptor would otherwise replace the global Request and Response, for every other user of them too.
  return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}
