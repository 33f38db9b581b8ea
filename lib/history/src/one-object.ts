import { SpoorError } from "@spoor/core/general/errors";
import type { ChangeFilter } from "@spoor/core/filter/filter";
import { describeObject } from "@spoor/core/render/actor";
import { whyEmpty } from "./empty.ts";
import type { Entry } from "./entry.ts";
import type { Fleet } from "./fleet.ts";
import { ScanPlan } from "./scan-plan.ts";
import { latestEntries } from "./search.ts";
import { type Moment, stateAt } from "./state.ts";

/** The last row of the one object that a filter names. If none existed at that moment, the latest that had been deleted. */
export async function findObject(fleet: Fleet, filter: ChangeFilter, moment: Moment): Promise<Entry> {
  const found: Entry[] = [];
  for (const history of fleet.matching(filter)) {
    if (moment.change && moment.change.cluster !== history.cluster) continue;
    found.push(...(await stateAt(history, filter, moment)).values());
  }
  if (found.length === 0) {
    const plan = await ScanPlan.of(fleet, filter, { until: moment.time });
    found.push(...(await latestEntries(plan, { ...filter, type: (type) => type === "delete" }, 1)));
  }
  if (found.length === 1) return found[0]!;
  if (found.length === 0) {
    throw new SpoorError("not-found", "no such object has been recorded", {
      hint: (await whyEmpty(fleet, filter)) ?? "`spoor log` shows what has.",
    });
  }
  const examples = found
    .slice(0, 4)
    .map((entry) => `${describeObject(entry.objectRef())} in ${entry.history.cluster}`);
  throw new SpoorError(
    "invalid",
    `${found.length} objects match: ${examples.join(", ")}${found.length > 4 ? ", ..." : ""}`,
    {
      hint: "Name one with --cluster or --namespace.",
    },
  );
}
