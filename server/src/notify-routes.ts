import { systemClock } from "@spoor/core/general/clock";
import type { Config, NotifyRoute } from "@spoor/core/config/config-types";
import { SpoorError } from "@spoor/core/general/errors";
import { didYouMean, quoted } from "@spoor/core/general/suggest";
import { deliver } from "@spoor/notifier/deliver";
import { routeOf } from "@spoor/notifier/route";
import { sampleMessage } from "@spoor/notifier/sample";

export const UNREACHABLE = "Check the URL, and that the receiver can be reached from here.";

/** The named route, or all. There must be one. */
export function selectRoutes({ notify }: Config, name?: string): NotifyRoute[] {
  if (notify.length === 0) {
    throw new SpoorError("invalid", "there are no routes", {
      hint: "Add `notify` to spoor.yaml, or name another file with --config.",
    });
  }
  const routes = notify.filter((route) => route.name === (name ?? route.name));
  if (routes.length > 0) return routes;
  const names = notify.map((route) => route.name);
  throw new SpoorError("invalid", `there is no route ${quoted(name!)}`, {
    hint: didYouMean(name!, names, `There are: ${names.join(", ")}.`),
  });
}

export async function sendSample(
  config: NotifyRoute,
): Promise<{ isPlain: boolean } | { reason: string; remedy: string }> {
  const route = routeOf(config, undefined);
  const outcome = await deliver(route.destination, sampleMessage(route, systemClock.now()), systemClock);
  if (outcome.next === "go on") return { isPlain: Boolean(outcome.wasReplaced) };
  return { reason: outcome.reason, remedy: outcome.next === "stop" ? outcome.remedy : UNREACHABLE };
}
