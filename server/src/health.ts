/** Probes and metrics. They use no web framework, as Node's `Response` alone would add several MiB to a collector. */
import { createServer, type RequestListener } from "node:http";
import type { Address } from "@spoor/core/general/address";
import { messageOf } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import { serve } from "./http.ts";
import type { Task } from "./lifetime.ts";
import { type Metric, METRICS_TYPE, renderMetrics } from "./metrics.ts";

export interface Health {
  /** Why it is not ready, if it is not. */
  whyNotReady(): string | undefined | Promise<string | undefined>;
  metrics(): Metric[];
}

type Answer = [status: number, text: string, type?: string];

const ROUTES = new Map<string, (health: Health) => Promise<Answer>>([
  ["/healthz", async () => [200, "ok\n"]],
  [
    "/readyz",
    async (health) => {
      const reason = await health.whyNotReady();
      return reason === undefined ? [200, "ok\n"] : [503, `${reason}\n`];
    },
  ],
  ["/metrics", async (health) => [200, await renderMetrics(health.metrics()), METRICS_TYPE]],
]);

/** Hands every other request to `rest`. */
export function withHealth(health: Health, rest: RequestListener): RequestListener {
  return (request, response) => {
    const route = ROUTES.get(request.url!.split("?")[0]!);
    if (!route || (request.method !== "GET" && request.method !== "HEAD")) return rest(request, response);
    void route(health)
      .catch((error: unknown): Answer => [500, `${messageOf(error)}\n`])
      .then(([status, text, type = "text/plain; charset=UTF-8"]) =>
        response.writeHead(status, { "content-type": type }).end(text),
      );
  };
}

/** For a command that has nothing else to serve, and so listens only when it is asked to. */
export async function serveHealth(
  address: Address | undefined,
  health: Health,
  logger: Logger,
): Promise<Task[]> {
  if (!address) return [];
  const server = createServer(
    withHealth(health, (_, response) => response.writeHead(404).end("404 Not Found")),
  );
  const { url, task } = await serve(server, address);
  logger.info({ url }, "listening");
  return [task];
}
