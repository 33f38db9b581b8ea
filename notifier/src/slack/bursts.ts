/** Sorts one cluster's changes of one window into what deserves a message, and what does not. */
import { MINUTE } from "@spoor/core/clock";
import { describeObject } from "@spoor/core/render/actor";
import type { Entry } from "@spoor/history/entry";
import type { Finding } from "@spoor/history/explain/finding";
import { isContestable, reversalsIn } from "@spoor/history/explain/reversals";
import { whoOf } from "../headline.ts";
import type { Fight } from "../route-state.ts";
import { isWanted, type RouteFilters } from "../route.ts";

/** In order of their first changes. */
export type Burst =
  | { kind: "changes"; entries: Entry[] }
  | { kind: "new fight"; entries: Entry[]; key: string; title: string; finding: Finding }
  | { kind: "known fight"; entries: Entry[]; key: string };

/** A fight that has had no round for this long is over. */
export const FIGHT_MEMORY_MS = 30 * MINUTE;

const MAX_CAUSE_DEPTH = 8;
// Two full rounds make a fight. Status changes lie in between.
const ROUNDS_LOOKED_AT = 6;
const ROWS_LOOKED_AT = 200;

/** Leaves out the changes whose cause this route sends. Those that remain come with the root of their causes. */
export async function leadsOf(entries: Entry[], filters: RouteFilters): Promise<Map<Entry, string>> {
  const leads = new Map<Entry, string>();
  const roots = new Map<number, string | undefined>();
  /** `undefined` if this change, or one that set it off, is the route's. */
  async function unsentRoot(entry: Entry, depth: number): Promise<string | undefined> {
    const cause = depth < MAX_CAUSE_DEPTH ? (await entry.cause())?.entry : undefined;
    if (!cause) return entry.id;
    if (!roots.has(cause.sequence))
      roots.set(
        cause.sequence,
        (await isWanted(filters, cause)) ? undefined : await unsentRoot(cause, depth + 1),
      );
    return roots.get(cause.sequence);
  }
  for (const entry of entries) {
    const root = await unsentRoot(entry, 0);
    if (root !== undefined) leads.set(entry, root);
  }
  return leads;
}

export async function burstsOf(
  leads: Map<Entry, string>,
  fights: ReadonlyMap<string, Fight>,
): Promise<Burst[]> {
  const keyOf = (entry: Entry): string => `${entry.history.cluster}/${entry.identity}`;
  const found = new Map<string, Finding>();
  for (const entry of leads.keys()) {
    const finding = fights.has(keyOf(entry)) ? undefined : await fightEndingIn(entry);
    if (finding) found.set(keyOf(entry), finding);
  }

  const bursts: Burst[] = [];
  const fighting = new Map<string, Burst>();
  for (const [entry, root] of leads) {
    const key = keyOf(entry);
    const finding = found.get(key);
    const contested = (finding ?? fights.get(key))?.paths;
    // An edit to another field of a contested object is news all the same.
    if (
      contested &&
      entry.type === "update" &&
      entry.paths.filter(isContestable).every((path) => contested.includes(path))
    ) {
      const title = `${entry.history.cluster} · fight over ${describeObject(entry.objectRef())}`;
      if (!fighting.has(key))
        bursts.push(
          fighting
            .set(
              key,
              finding
                ? { kind: "new fight", entries: [], key, title, finding }
                : { kind: "known fight", entries: [], key },
            )
            .get(key)!,
        );
      fighting.get(key)!.entries.push(entry);
      continue;
    }
    const last = bursts.at(-1);
    const previous = last?.kind === "changes" ? last.entries.at(-1)! : undefined;
    const belongs =
      previous &&
      (whoOf(previous.changeRef()) === whoOf(entry.changeRef()) ||
        keyOf(previous) === key ||
        leads.get(previous) === root);
    if (belongs) last!.entries.push(entry);
    else bursts.push({ kind: "changes", entries: [entry] });
  }
  return bursts;
}

async function fightEndingIn(latest: Entry): Promise<Finding | undefined> {
  const updates: Entry[] = [];
  let entry: Entry | undefined = latest;
  for (
    let rows = 0;
    entry?.type === "update" && rows < ROWS_LOOKED_AT && updates.length < ROUNDS_LOOKED_AT;
    rows++
  ) {
    if (entry.paths.some(isContestable)) updates.unshift(entry);
    entry = await entry.previous();
  }
  if (updates.length < 4) return undefined;
  return (await reversalsIn(updates)).find(
    ({ finding, changes }) => finding === "fight" && changes.at(-1)?.id === latest.id,
  );
}
