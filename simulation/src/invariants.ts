/** What must hold after every run. Each violation begins with the name of its invariant. */
import { keyOf } from "@spoor/core/changes/key-range";
import { LATE_MS } from "@spoor/kube/lateness";
import { spanAt } from "@spoor/archive/spans";
import type { Archived, Row } from "./read-archive.ts";
import { BUILT_IN, CUSTOM, type Workload, type Write } from "./workload.ts";

const WITNESSED_AS = { ADDED: "create", MODIFIED: "update", DELETED: "delete" };

export interface Excuses {
  /** A fault has destroyed revisions, or the means to find them. */
  mayHaveGaps: boolean;
  /** A known limit: only a collector that remembers a CRD reports its deletion, and it does so once. */
  mayMissCrdDeletion: boolean;
}

export function violationsOf(archived: Archived, truth: Workload, options: Excuses): string[] {
  if (archived.problems.length > 0) return archived.problems.map((problem) => `damaged: ${problem}`);
  return [
    ...doubled(archived.rows),
    ...invented(archived.rows, truth),
    ...lost(archived, truth, options.mayHaveGaps),
    ...stale(archived, truth, options.mayMissCrdDeletion),
  ];
}

/** An object's revisions are archived once, in order, and none after its deletion. */
function* doubled(rows: Row[]): Generator<string> {
  const latest = new Map<string, Row>();
  for (const row of rows) {
    const last = latest.get(row.uid);
    const isNewer = isInferredDeletion(row) || Number(row.resourceVersion) > Number(last?.resourceVersion);
    if (last && (last.type === "delete" || !isNewer)) yield `doubled: ${show(row)} follows ${show(last)}`;
    latest.set(row.uid, row);
  }
}

/** Every row is something that happened. One that is not marked as inferred is exactly one write. */
function* invented(rows: Row[], { writes, endedAt }: Workload): Generator<string> {
  for (const row of rows) {
    if (isInferredDeletion(row)) {
      if (!(row.time >= (endedAt.get(row.uid) ?? Infinity))) yield `invented: ${show(row)} was still there`;
      continue;
    }
    const history = writes.filter(({ uid }) => uid === row.uid);
    const at = history.findIndex((write) => isRowOf(write, row));
    const write = history[at];
    if (write?.snapshot.text !== row.text) yield `invented: ${show(row)} was never written`;
    else if (row.inferred || row.type === "baseline") continue;
    else if (row.type !== WITNESSED_AS[write.type]) yield `invented: ${show(row)} was ${write.type}`;
    else if (row.type === "update" && !isRowOf(history[at - 1]!, rows[row.previous - 1]!))
      yield `invented: ${show(row)} holds several writes, and is not marked as inferred`;
    else if (write.time > row.time || write.time < (row.notBefore || row.time) - LATE_MS)
      yield `invented: ${show(row)} has the wrong time, by ${row.time - write.time} ms`;
  }
}

/** Every write is archived, or lies in a reported gap, or in a time when the archive claims no coverage. */
function* lost(
  { rows, gaps, head }: Archived,
  { writes }: Workload,
  mayHaveGaps: boolean,
): Generator<string> {
  for (const write of writes) {
    if (rows.some((row) => isRowOf(write, row))) continue;
    const { of: type, key, time } = write;
    const span = head.types[type] && spanAt(head.types[type].spans, key);
    if (span?.listedAt === undefined || time <= span.listedAt + LATE_MS) continue;
    // Times are those of receipt, and are promised only to within LATE_MS.
    const isSince = (from: number): boolean => time >= from - LATE_MS;
    const isStopped = !isWatched(head, type) && isSince(span.completeAt!);
    const isInGap = gaps.some(
      (gap) =>
        gap.type === type &&
        gap.reason !== "late" &&
        (gap.namespace === undefined || key.startsWith(`${gap.namespace}/`)) &&
        isSince(gap.from) &&
        time <= (gap.to ?? Infinity),
    );
    const what = `${write.type} ${type} ${key} ${write.uid} @${write.rv}`;
    if (!isInGap && !isStopped) yield `lost: ${what} is in no gap`;
    else if (!mayHaveGaps && type === BUILT_IN) yield `lost: ${what} could still be read`;
  }
}

/** The archive ends with the objects that the cluster ends with, and with no gap left open. */
function* stale(
  { rows, gaps, head }: Archived,
  truth: Workload,
  mayMissCrdDeletion: boolean,
): Generator<string> {
  const { cluster, hasCrd } = truth;
  for (const type of [BUILT_IN, CUSTOM]) {
    if (type === CUSTOM && !hasCrd && mayMissCrdDeletion && !isWatched(head, type)) continue;
    const latest = new Map(rows.filter((row) => row.resource === type).map((row) => [keyOf(row), row]));
    const kept = [...latest.values()].filter((row) => row.type !== "delete").map(({ text }) => text);
    const live = cluster.objects(type).map(({ snapshot }) => snapshot.text);
    for (const text of kept) if (!live.includes(text)) yield `stale: only the archive has ${text}`;
    for (const text of live) if (!kept.includes(text)) yield `stale: only the cluster has ${text}`;
  }
  // Such a type is rightly reported as failing, if the collector never learnt that a CRD defined it.
  const isOrphan = !hasCrd && mayMissCrdDeletion && head.report?.troubles.some(({ type }) => type === CUSTOM);
  for (const { type, to, reason } of gaps)
    if (to === undefined && !(type === CUSTOM && isOrphan)) yield `stale: ${type} is still "${reason}"`;
}

function isWatched({ report }: Archived["head"], type: string): boolean {
  return report?.watching.some((scope) => scope.type === type) ?? false;
}

function isInferredDeletion({ type, inferred }: Row): boolean {
  return type === "delete" && inferred === 1;
}

function isRowOf(write: Write, row: Row): boolean {
  const isSameKind = (write.type === "DELETED") === (row.type === "delete");
  return write.uid === row.uid && write.rv === row.resourceVersion && isSameKind;
}

function show(row: Row): string {
  const { sequence, type, inferred, resource, uid, resourceVersion } = row;
  return `#${sequence} ${inferred ? "inferred " : ""}${type} ${resource} ${keyOf(row)} ${uid} @${resourceVersion}`;
}
