/** A position is a sequence for each cluster. It travels in an HTTP header, so names are shortened to a hash. */
import { createHash } from "node:crypto";
import { parseChangeId } from "@spoor/core/changes/change";
import { SpoorError } from "@spoor/core/general/errors";
import type { ClusterHistory } from "./cluster-history.ts";

/** By each cluster's tag. */
type Sequences = Map<string, number>;

const TAG_LENGTH = 7;
const PREFIX = "p";

export function positionOf(histories: ClusterHistory[]): string {
  return encodePosition(new Map(histories.map(({ head }) => [tagOf(head.cluster), head.sequence])));
}

export function encodePosition(sequences: Sequences): string {
  return [PREFIX, ...[...sequences].map(([tag, sequence]) => tag + sequence.toString(36))].join(".");
}

/** A cluster that the position lacks is new, and starts at its beginning. A change's id stands for its own cluster alone. */
export function decodePosition(position: string, histories: ClusterHistory[]): Sequences {
  const id = parseChangeId(position);
  if (id)
    return new Map(
      histories.map(({ head }) => [
        tagOf(head.cluster),
        head.cluster === id.cluster ? id.sequence : head.sequence,
      ]),
    );
  const [prefix, ...parts] = position.split(".");
  if (prefix !== PREFIX || !parts.every((part) => /^[\w-]{7}[\da-z]{1,10}$/.test(part))) {
    throw new SpoorError("invalid", "position: it is not one that Spoor gave", {
      hint: "Pass an event's id, the `position` of a search, or the id of a change.",
    });
  }
  // A cluster whose head cannot be read just now keeps its place, or it would come back as a new one.
  return new Map([
    ...histories.map(({ cluster }) => [tagOf(cluster), 0] as const),
    ...parts.map((part) => [part.slice(0, TAG_LENGTH), Number.parseInt(part.slice(TAG_LENGTH), 36)] as const),
  ]);
}

const tags = new Map<string, string>();

export function tagOf(cluster: string): string {
  let tag = tags.get(cluster);
  if (!tag)
    tags.set(cluster, (tag = createHash("sha256").update(cluster).digest("base64url").slice(0, TAG_LENGTH)));
  return tag;
}
