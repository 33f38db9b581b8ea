import { type Head, tablesOfHead } from "@spoor/archive/head";
import type { Recorder } from "../recorder.ts";
import { isCheckpointDue, writeCheckpoint } from "./checkpoint.ts";
import { hasUnsealedEvidence, isEvidenceDue, mergeEvidence, sealEvidence } from "./evidence.ts";
import { GRACE_MS, markOf, sweep } from "./garbage.ts";
import { mergeFresh } from "./merge.ts";
import { expireBefore } from "./retention.ts";
import { hasClosedDay, isFull, seal } from "./seal.ts";

// A restart of the API server adds one for each type.
const MAX_GAPS_IN_HEAD = 200;

export interface UpkeepOptions {
  /** When to seal: when a day has closed (the default), only when enough has gathered, or now. */
  seal?: "daily" | "when full" | "now";
  /** Applies retention, which costs a read of the catalog. */
  retentionMs?: number | undefined;
}

/** Does whatever is due. It commits through the head like any writer, and writes nothing if nothing is due. */
export async function keepUp(recorder: Recorder, options: UpkeepOptions = {}): Promise<void> {
  const { writer } = recorder;
  const { head, clock } = writer;
  if (head.mark && clock.now() - head.mark.at >= GRACE_MS) await sweep(writer, head.mark);
  const used = keysOf(head);

  if (isSealDue(head, options.seal ?? "daily", clock.now())) await seal(writer);
  if (isCheckpointDue(head, recorder.lastRows.count)) await writeCheckpoint(writer);
  await mergeFresh(writer);
  if (options.seal === "now" ? hasUnsealedEvidence(head) : isEvidenceDue(head, clock.now())) {
    const catalog = await writer.catalog();
    await sealEvidence(writer, catalog);
    await writer.putCatalog(catalog);
  }
  await mergeEvidence(writer);
  if (options.retentionMs !== undefined) await expireBefore(writer, clock.now() - options.retentionMs);
  if (head.gaps.length > MAX_GAPS_IN_HEAD) {
    const catalog = await writer.catalog();
    await writer.putCatalog({ ...catalog, gaps: [...catalog.gaps, ...head.gaps.splice(0)] });
  }

  if (keysOf(head) !== used) head.mark ??= markOf(writer, head.counter + 1);
  await writer.commit();
  await recorder.refresh();
}

function isSealDue(head: Head, when: NonNullable<UpkeepOptions["seal"]>, now: number): boolean {
  if (head.sealing !== undefined || isFull(head)) return true;
  return when === "now" ? head.fresh.length > 0 : when === "daily" && hasClosedDay(head, now);
}

function keysOf(head: Head): string {
  return [head.catalog, ...tablesOfHead(head)].map((file) => file?.key).join();
}
