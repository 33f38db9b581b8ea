/** Lists the dead letters in the order in which their records were first sent. Their names say nothing of it. */
import { DEAD_LETTERS, type DeadLetter, readDeadLetter } from "@spoor/archive/dead-letters";
import { orDamage } from "@spoor/archive/repair/damage";
import type { BlobStore } from "@spoor/archive/store/blob-store";
import { decodeMessage } from "@spoor/bus/decode";
import { messageOf, SpoorError } from "@spoor/core/general/errors";

/** A dead letter without its records, of which there may be more than fit in memory. */
export interface Letter extends Omit<DeadLetter, "value"> {
  file: string;
  /** Why its records cannot be read. */
  problem?: string;
  /** Of its first record. */
  run?: string | undefined;
  serial: number;
  time: number;
}

export async function listLetters(store: BlobStore): Promise<Letter[]> {
  const letters: Letter[] = [];
  for await (const { key: file } of store.list(DEAD_LETTERS)) {
    const stored = await orDamage(() => readDeadLetter(store, file));
    const unread = { file, serial: 0, time: 0 };
    if (stored instanceof SpoorError)
      letters.push({ ...unread, topic: "", key: "", reason: "", problem: stored.message });
    else if (stored) letters.push({ ...unread, ...summaryOf(stored) });
  }
  // Within a run the serial decides, since its clock may have stepped.
  const starts = new Map<string | undefined, number>();
  for (const { run, time } of letters) starts.set(run, Math.min(time, starts.get(run) ?? time));
  const startOf = ({ run, time }: Letter): number => (run === undefined ? time : starts.get(run)!);
  return letters.sort((a, b) => startOf(a) - startOf(b) || a.serial - b.serial);
}

function summaryOf({ value, ...about }: DeadLetter): Omit<DeadLetter, "value"> & Partial<Letter> {
  try {
    const { run, serial = 0, time = 0 } = decodeMessage(value)[0] ?? {};
    return { ...about, run, serial, time };
  } catch (error) {
    return { ...about, problem: messageOf(error) };
  }
}
