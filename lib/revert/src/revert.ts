/** Carries out revert plans. A preview and the real thing take the same steps, and neither relies on the other. */
import type { RevertPlan } from "@spoor/api/types";
import { applyFields } from "@spoor/core/diff/apply-fields";
import { backOffMs } from "@spoor/core/general/back-off";
import { type Clock, SECOND } from "@spoor/core/general/clock";
import type { KubeObject } from "@spoor/core/objects/object";
import { ApiError } from "@spoor/kube/api-error";
import { create } from "./create.ts";
import type { LiveCluster } from "./live-cluster.ts";
import { checkPlan, checkPreconditions, refusal } from "./preconditions.ts";
import { shortfallsOfDeletion, shortfallsOfWrite } from "./shortfalls.ts";
import { writeFor } from "./write.ts";

export interface RevertOptions {
  cluster: LiveCluster;
  /** Has the server check the write and say what would result, but store nothing. */
  dryRun: boolean;
  clock: Clock;
}

export interface RevertOutcome {
  /** The live object before and after. A Secret's values are in the clear. */
  before: KubeObject | undefined;
  after: KubeObject | undefined;
  /** What is still wrong afterwards, in sentences. They include the plan's own. */
  shortfalls: string[];
}

/** A rollout writes an object's status many times a second, in bursts that these attempts outlast. */
const MAX_ATTEMPTS = 20;
const FIRST_WAIT_MS = 10;

/** Undoes one change, or throws a `SpoorError` that says why not. */
export async function revert(plan: RevertPlan, options: RevertOptions): Promise<RevertOutcome> {
  checkPlan(plan);
  for (let attempt = 1; attempt <= MAX_ATTEMPTS; attempt++) {
    try {
      const outcome = await tryOnce(plan, options);
      return { ...outcome, shortfalls: [...(plan.shortfalls ?? []), ...outcome.shortfalls] };
    } catch (error) {
      // Someone wrote between the read and the write. The next attempt's checks tell whether that matters.
      if (!(error instanceof ApiError && error.code === 409)) throw error;
    }
    await options.clock.sleep(backOffMs(options.clock, attempt, FIRST_WAIT_MS, SECOND / 2));
  }
  throw refusal(
    plan,
    `another writer got in between, ${MAX_ATTEMPTS} times in a row`,
    "Nothing was changed. `spoor watch` shows who keeps writing to the object.",
  );
}

async function tryOnce(plan: RevertPlan, { cluster, dryRun }: RevertOptions): Promise<RevertOutcome> {
  const before = await cluster.read(plan);
  await cluster.checkIdentity(plan, before);
  checkPreconditions(plan, before);
  if (!before) return { before, ...(await create(plan, cluster, dryRun)) };
  const goal = plan.action === "update" ? applyFields(before, plan.fields) : undefined;
  const answer = await cluster.write(plan, writeFor(before, goal), dryRun);
  return goal
    ? { before, after: answer, shortfalls: shortfallsOfWrite(goal, answer!) }
    : { before, after: undefined, shortfalls: dryRun ? [] : shortfallsOfDeletion(answer) };
}
