/** The HTTP side of `up`, `api` and `demo`. */
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { createApi } from "@spoor/api/app";
import { isLoopback } from "@spoor/api/auth";
import { createWebUi } from "@spoor/api/web";
import type { ArchiveReader } from "@spoor/archive/reader";
import type { Address } from "@spoor/core/general/address";
import { type Clock, systemClock } from "@spoor/core/general/clock";
import type { Config } from "@spoor/core/config/config-types";
import { SpoorError } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import { Hono } from "hono";
import { type Health, withHealth } from "./health.ts";
import { serve } from "./http.ts";
import type { Task } from "./lifetime.ts";
import { type Metric, metric } from "./metrics.ts";

export interface HistoryServerOptions {
  listen: Address;
  insecureNoAuth?: boolean;
}

export function checkExposure(
  { listen: { host }, insecureNoAuth }: HistoryServerOptions,
  config: Config,
): void {
  if (isLoopback(host) || config.access.tokens.length > 0 || insecureNoAuth) return;
  throw new SpoorError("invalid", `on ${host}, anyone who can reach the port could read the history`, {
    hint: "Set `access.tokens` in spoor.yaml, or give --insecure-no-auth if a proxy in front checks who is asking.",
  });
}

export async function serveHistory(settings: {
  reader: ArchiveReader;
  config: Config;
  options: HistoryServerOptions;
  /** Where the built web UI is. */
  webFolder: string;
  health: Health;
  logger: Logger;
  signal: AbortSignal;
  clock?: Clock;
}): Promise<{ url: string; task: Task }> {
  const { reader, config, options, health, logger, signal, clock = systemClock } = settings;
  const requests = new Map<number, number>();
  const requestMetric = (): Metric =>
    metric(
      "spoor_api_requests_total",
      "API requests, by status.",
      [...requests].map(([status, count]) => [{ status: String(status) }, count]),
    );

  const app = new Hono();
  app.use("/api/*", async (c, next) => {
    await next();
    requests.set(c.res.status, (requests.get(c.res.status) ?? 0) + 1);
  });
  const { insecureNoAuth } = options;
  app.route("/", createApi({ reader, tokens: config.access.tokens, insecureNoAuth, clock, logger, signal }));
  app.route("/", createWebUi(settings.webFolder));
  // The adaptor would otherwise replace the global Request and Response, for every other user of them too.
  const rest = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const metrics = (): Metric[] => [...health.metrics(), requestMetric()];
  return serve(
    createServer(withHealth({ ...health, metrics }, (request, response) => void rest(request, response))),
    options.listen,
  );
}
