/** Takes one cluster's messages from their bytes to a commit. What cannot go in becomes a dead letter. */
import type { DeadLetter } from "@spoor/archive/dead-letters";
import type { BusMessage } from "@spoor/bus/bus";
import { encodeMessages } from "@spoor/bus/codec";
import { decodeMessage } from "@spoor/bus/decode";
import type { ClusterRecord } from "@spoor/core/changes/record";
import { isKind, messageOf } from "@spoor/core/general/errors";
import type { ClusterProcessor } from "./cluster-processor.ts";
import { clusterUidOf, type Refusal } from "./rules/identity.ts";

const MAX_PENDING_BYTES = 48 << 20;
const MAX_LETTER_BYTES = 32 << 20;

export const REFUSALS: Record<Refusal, string> = {
  rebuilt: "it is from the cluster as it was before a rebuild or a restore",
  "shared name": "it is from a second cluster that sends under this name",
};

export interface Intake {
  /** Must store the letter before it resolves, since the next commit passes its records. */
  bury(letter: DeadLetter): Promise<void>;
  /** Awaited with each message's first record, before that is applied. */
  before?: (record: ClusterRecord) => Promise<void>;
  /** The messages are dead letters that are being replayed. */
  isLate?: boolean;
}

/** Gives the number of records that were taken in, duplicates included. */
export async function takeIn(
  cluster: ClusterProcessor,
  messages: Iterable<BusMessage> | AsyncIterable<BusMessage>,
  intake: Intake,
): Promise<number> {
  let count = 0;
  for await (const message of messages) {
    count += await takeInOne(cluster, message, intake);
    if (cluster.pendingBytes > MAX_PENDING_BYTES) await cluster.commit();
  }
  await cluster.commit();
  return count;
}

async function takeInOne(cluster: ClusterProcessor, message: BusMessage, intake: Intake): Promise<number> {
  const { head } = cluster.writer;
  const { isLate } = intake;
  let records: ClusterRecord[];
  try {
    records = decodeMessage(message.value);
  } catch (error) {
    await intake.bury({ ...message, reason: messageOf(error) });
    return 0;
  }
  const bury = async (lost: ClusterRecord[], reason: string, clusterUid?: string): Promise<void> => {
    for (const value of encodeMessages(lost, { maxBytes: clusterUid ? MAX_LETTER_BYTES : Infinity }))
      await intake.bury({ ...message, value, reason, clusterUid });
  };
  if (records[0]) await intake.before?.(records[0]);
  // The whole message is searched for proof first, or else the records ahead of the proof would be refused.
  const proof = isLate ? undefined : records.find((record) => cluster.disprovesRebuild(record));
  if (proof) await cluster.undoRebuild(proof.time, (uid, lost) => bury(lost, REFUSALS["shared name"], uid));

  let failures = 0;
  const refused: { record: ClusterRecord; refusal: Refusal; uid: string | undefined }[] = [];
  for (const record of records) {
    try {
      const refusal = cluster.apply(record, { isLate });
      // A report holds no change, and a later one says all that it did.
      if (refusal && record.record !== "report")
        refused.push({ record, refusal, uid: clusterUidOf(record, head) });
    } catch (error) {
      if (isKind(error, "damaged")) throw error;
      failures += 1;
      // A parser's message quotes the text, which has no place in a log.
      await bury([record], error instanceof SyntaxError ? "an object is not valid JSON" : messageOf(error));
    }
  }
  for (const uid of new Set(refused.map((one) => one.uid))) {
    const own = refused.filter((one) => one.uid === uid);
    await bury(
      own.map(({ record }) => record),
      REFUSALS[own.at(-1)!.refusal],
      uid,
    );
  }
  return records.length - failures - refused.length;
}
