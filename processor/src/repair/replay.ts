/** Gives dead letters a second try, under their own cluster's name or under a new one. */
import { readDeadLetter, retireDeadLetter } from "@spoor/archive/dead-letters";
import type { Head } from "@spoor/archive/head";
import { SpoorError } from "@spoor/core/general/errors";
import { clusterLoader, type RecordingOptions } from "../load-cluster.ts";
import { takeIn } from "../take-in.ts";
import type { Letter } from "./letters.ts";

export interface Replay {
  /** The letters of which every record went in, and the changes that came of all the letters. */
  letters: number;
  changes: number;
  /** For each letter that stays, why. */
  refusals: string[];
}

// A commit costs two writes, however little it holds.
const LETTERS_A_COMMIT = 100;

/** It may be cut off and run again: a letter is moved only after its commit, and then its records are duplicates. */
export async function replayLetters(
  cluster: string,
  letters: readonly Letter[],
  options: RecordingOptions,
): Promise<Replay> {
  if (letters.length === 0) return { letters: 0, changes: 0, refusals: [] };
  const { store } = options;
  const loaded = await clusterLoader(options)(cluster);
  const { sequence } = loaded;
  const isAdopted = letters.some(({ key }) => key !== cluster);
  if (isAdopted) checkAdoption(loaded.writer.head, letters[0]!);

  const refusals = new Map<string, string>();
  for (let start = 0; start < letters.length; start += LETTERS_A_COMMIT) {
    const files = letters.slice(start, start + LETTERS_A_COMMIT).map(({ file }) => file);
    let current = "";
    async function* messages(): AsyncGenerator<{ topic: string; key: string; value: Uint8Array }> {
      for (current of files) {
        const letter = await readDeadLetter(store, current);
        if (letter) yield letter;
      }
    }
    const bury = async ({ reason }: { reason: string }): Promise<void> => void refusals.set(current, reason);
    await takeIn(loaded, messages(), { bury, isLate: !isAdopted });
    for (const file of files) if (!refusals.has(file)) await retireDeadLetter(store, file);
  }
  return {
    letters: letters.length - refusals.size,
    changes: loaded.sequence - sequence,
    refusals: [...refusals.values()],
  };
}

/** Records that are older than a cluster's latest would be taken for duplicates, and another cluster's for a rebuild. */
function checkAdoption({ cluster, identity, runs = [], counter }: Head, first: Letter): void {
  // An earlier replay may have been cut off, and collectors may still send under the shared name.
  const isEarlier = runs.every(({ id, time }) => id === first.run || time <= first.time);
  if (counter === 0 || ((identity?.uid ?? first.clusterUid) === first.clusterUid && isEarlier)) return;
  throw new SpoorError("invalid", `${cluster} has a history that these records cannot be put in front of`, {
    hint: `Give --as a name that is not in use, such as ${cluster}-before.`,
  });
}
