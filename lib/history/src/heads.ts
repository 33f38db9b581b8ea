/** A look at the heads is a listing, which a bucket bills. Questions that come together share one. */
import { setTimeout as delay } from "node:timers/promises";
import type { Head } from "@spoor/archive/head";
import type { ArchiveReader } from "@spoor/archive/reader";

interface Look {
  heads: Head[];
  /** What is wrong with those that cannot be read. */
  damage: string[];
}

// One look that has stalled must not hold up every question.
const PATIENCE_MS = 1000;

const looks = new WeakMap<ArchiveReader, { latest: Promise<Look>; hasBegun: boolean }>();

/** Joins only a look that has yet to begin, so that it shows all that was committed before the call. */
export function lookAtHeads(reader: ArchiveReader): Promise<Look> {
  const last = looks.get(reader);
  if (last && !last.hasBegun) return last.latest;
  const turn = Promise.race([last?.latest.catch(() => {}), delay(PATIENCE_MS, undefined, { ref: false })]);
  const next = {
    hasBegun: false,
    latest: turn.then(async (): Promise<Look> => {
      next.hasBegun = true;
      const damage: string[] = [];
      return { heads: await reader.heads({ onDamaged: ({ message }) => damage.push(message) }), damage };
    }),
  };
  looks.set(reader, next);
  return next.latest;
}
