import { systemClock } from "@spoor/core/clock";
import type { NotifyRoute } from "@spoor/core/config-types";
import { deliver, TIMEOUT_MS } from "@spoor/notifier/deliver";
import { routeOf } from "@spoor/notifier/route";
import { sampleMessage } from "@spoor/notifier/sample";
import { failed, ok, type Verdict } from "./finding.ts";

const UNREACHABLE = "Check the URL, and that the receiver can be reached from here.";

/** People read what is sent, so without `send` it only knocks at the host. */
export async function* checkRoute(config: NotifyRoute, send: boolean): AsyncGenerator<Verdict> {
  const route = routeOf(config, undefined);
  if (send) {
    const outcome = await deliver(route.destination, sampleMessage(route, systemClock.now()), systemClock);
    const remedy = outcome.next === "stop" ? outcome.remedy : UNREACHABLE;
    yield outcome.next === "go on"
      ? ok(`${route.name} took a sample message`)
      : failed(`${route.name} did not take a sample message: ${outcome.reason}`, remedy);
    return;
  }
  const { origin } = new URL(route.destination.url);
  yield await fetch(origin, {
    method: "HEAD",
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).then(
    () => ok(`the host of ${route.name} answers; --send would deliver a sample`),
    () => failed(`the host of ${route.name} does not answer`, UNREACHABLE),
  );
}
