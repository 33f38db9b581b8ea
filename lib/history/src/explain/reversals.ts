/** Finds edits that another writer put back: once is an undone edit, and over and over is a fight. */
import type { Actor, FieldChange } from "@spoor/core/changes/change";
import { DAY, MINUTE } from "@spoor/core/general/clock";
import { isStatusPath } from "@spoor/core/paths/path";
import { equalJson } from "@spoor/core/general/equal";
import { actorName, describeActor } from "@spoor/core/render/actor";
import { formatDuration } from "@spoor/core/render/duration";
import { summarizeFields } from "@spoor/core/render/summary";
import type { Entry } from "../entry.ts";
import type { Finding } from "./finding.ts";

interface Write {
  entry: Entry;
  actor: Actor;
  field: FieldChange;
}

// Slower than this, people are changing their minds. A reconciler comes round every few minutes.
const FIGHT_PAUSE_MS = 30 * MINUTE;
const UNDO_WITHIN_MS = DAY;
const PROOF_AT_EACH_END = 5;

/** `updates` are one object's, in order. */
export async function reversalsIn(updates: Entry[]): Promise<Finding[]> {
  const byPath = new Map<string, Write[]>();
  for (const entry of updates) {
    const { actor } = entry.changeRef();
    for (const field of await entry.fields()) {
      if (isContestable(field.path) && !byPath.get(field.path)?.push({ entry, actor, field }))
        byPath.set(field.path, [{ entry, actor, field }]);
    }
  }
  // Fields that went back and forth in the same changes are one finding.
  const findings = new Map<string, Finding>();
  for (const [path, writes] of byPath) {
    for (const run of alternations(writes)) {
      for (const finding of findingsOf(run)) {
        const key = finding.changes.map(({ id }) => id).join("\n");
        if (!findings.get(key)?.paths.push(path)) findings.set(key, finding);
      }
    }
  }
  return [...findings.values()];
}

/** Status is reported, not decided, and a finalizer is added in order to be removed. */
export function isContestable(path: string): boolean {
  return !isStatusPath(path) && !/^(metadata|spec)\.finalizers/.test(path);
}

/** Splits a field's writes where one writer follows itself, as an autoscaler or a rollout does. */
function* alternations(writes: Write[]): Generator<Write[]> {
  let run: Write[] = [];
  for (const write of writes) {
    const last = run.at(-1);
    if (last && !areRivals(last.actor, write.actor)) {
      yield run;
      run = [];
    }
    run.push(write);
  }
  yield run;
}

/** Only what is known on both sides tells two writers apart. */
function areRivals(a: Actor, b: Actor): boolean {
  if (a.user && b.user && a.user !== b.user) return true;
  if (a.manager && b.manager)
    return (
      a.manager !== b.manager && !(isKubectl(a) && isKubectl(b) && a.user !== undefined && a.user === b.user)
    );
  // A removal leaves no manager behind. After a tool that people use, it is still worth showing.
  return !(a.user && b.user) && ((isKubectl(a) && !b.manager) || (isKubectl(b) && !a.manager));
}

function isKubectl({ manager }: Actor): boolean {
  return manager?.startsWith("kubectl") ?? false;
}

function* findingsOf(run: Write[]): Generator<Finding> {
  const pauseBefore = (i: number): number => run[i]!.entry.time - run[i - 1]!.entry.time;
  const undoes = (i: number): boolean =>
    i < run.length && equalJson(run[i]!.field.after, run[i - 1]!.field.before);
  for (let start = 0; start < run.length;) {
    // One side may write a new value each time, as an autoscaler does, as long as the other keeps putting it back.
    let last = start + 1;
    if (!undoes(last) || pauseBefore(last) > UNDO_WITHIN_MS) {
      start += 1;
      continue;
    }
    while (undoes(last + 2) && Math.max(pauseBefore(last + 1), pauseBefore(last + 2)) <= FIGHT_PAUSE_MS)
      last += 2;
    const isFight = last - start > 1;
    if (isFight && undoes(last + 1) && pauseBefore(last + 1) <= FIGHT_PAUSE_MS) last += 1;
    yield isFight ? fightOf(run.slice(start, last + 1)) : undoOf(run[start]!, run[last]!);
    start = last + 1;
  }
}

function fightOf(writes: Write[]): Finding {
  const [first, last] = [writes[0]!, writes.at(-1)!];
  const writers = new Map(writes.map(({ actor }) => [actorName(actor), describeActor(actor)]));
  const names =
    writers.size > 1
      ? [...writers.values()]
      : [
          ...new Set(
            writes.map(({ actor }) => `${actorName(actor)} with ${actor.manager ?? "an unknown tool"}`),
          ),
        ];
  const duration = formatDuration(last.entry.time - first.entry.time);
  const proof = writes.filter((_, i) => i < PROOF_AT_EACH_END || i >= writes.length - PROOF_AT_EACH_END);
  return findingOf(
    "fight",
    proof,
    `${names.join(" and ")} fought over ${first.field.path}: ${writes.length} changes in ${duration}.`,
  );
}

function undoOf(edit: Write, undo: Write): Finding {
  const delay = formatDuration(undo.entry.time - edit.entry.time);
  const undoer = undo.actor.grade === "unknown" ? "An unknown writer" : describeActor(undo.actor);
  return findingOf(
    "undone",
    [edit, undo],
    `${undoer} undid an edit by ${describeActor(edit.actor)} after ${delay} (${summarizeFields([edit.field])}).`,
  );
}

function findingOf(finding: Finding["finding"], writes: Write[], summary: string): Finding {
  const changes = writes.map(({ entry }) => entry.changeRef());
  const { entry, field } = writes[0]!;
  return { finding, ...entry.objectRef(), time: changes.at(-1)!.time, summary, paths: [field.path], changes };
}
