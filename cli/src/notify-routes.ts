import type { Config, NotifyRoute } from "@spoor/core/config-types";
import { SpoorError } from "@spoor/core/errors";
import { didYouMean, quoted } from "@spoor/core/suggest";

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
