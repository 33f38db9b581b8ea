/**
 * A position is a sequence for each cluster. It travels in an HTTP header, for which proxies allow some 8 KB in all.
 * So a cluster stands in it by a hash of its name, as in `p.3kTq_0a1f4`, or in a large fleet by its number.
 */
import { createHash } from "node:crypto";
import type { Head } from "@spoor/archive/head";
import { parseChangeId } from "@spoor/core/changes/change";
import { SpoorError } from "@spoor/core/general/errors";
import { packSequences, unpackSequences } from "./packed-sequences.ts";

type Clusters = readonly { head: Head }[];

const PREFIX = "p";
const TAG_LENGTH = 7;
const PACKED = "~";
/** Tags take about 12 bytes for each cluster, and numbers about 5. But a tag outlasts even the loss of its head. */
const MAX_TAGS = 100;

export class Position {
  // A cluster whose head cannot be read just now keeps its place in these, or it would come back as a new one.
  readonly #byTag = new Map<string, number>();
  readonly #byNumber = new Map<number, number>();
  /** The numbers that stand for just one cluster. Two have the same if they were copied from different archives. */
  readonly #ownNumbers = new Set<number>();
  readonly #isLarge: boolean;

  private constructor(clusters: Clusters) {
    this.#isLarge = clusters.length > MAX_TAGS;
    const seen = new Set<number>();
    for (const { head } of clusters) {
      if (head.number === undefined) continue;
      if (seen.has(head.number)) this.#ownNumbers.delete(head.number);
      else this.#ownNumbers.add(head.number);
      seen.add(head.number);
    }
  }

  static latest(clusters: Clusters): Position {
    const position = new Position(clusters);
    for (const { head } of clusters) position.move(head, head.sequence);
    return position;
  }

  /** A cluster that the text lacks is new, and starts at its beginning. A change's id stands for its own cluster alone. */
  static parse(text: string, clusters: Clusters): Position {
    const id = parseChangeId(text);
    const position = id ? Position.latest(clusters) : new Position(clusters);
    if (!id) position.#read(text);
    for (const { head } of clusters)
      position.move(head, head.cluster === id?.cluster ? id.sequence : position.sequenceIn(head));
    return position;
  }

  sequenceIn(head: Head): number {
    const number = this.#numberOf(head);
    return (
      (number === undefined ? undefined : this.#byNumber.get(number)) ?? this.#byTag.get(tagOf(head)) ?? 0
    );
  }

  move(head: Head, sequence: number): void {
    const number = this.#numberOf(head);
    if (number !== undefined && (this.#isLarge || this.#byNumber.has(number))) {
      this.#byNumber.set(number, sequence);
      if (this.#byTag.size > 0) this.#byTag.delete(tagOf(head));
    } else this.#byTag.set(tagOf(head), sequence);
  }

  toString(): string {
    const tagged = [...this.#byTag].map(([tag, sequence]) => tag + sequence.toString(36));
    const packed = this.#byNumber.size > 0 ? [PACKED + packSequences(this.#byNumber)] : [];
    return [PREFIX, ...packed, ...tagged].join(".");
  }

  #numberOf({ number }: Head): number | undefined {
    return number !== undefined && this.#ownNumbers.has(number) ? number : undefined;
  }

  #read(text: string): void {
    const [prefix, ...parts] = text.split(".");
    const numbered = parts[0]?.startsWith(PACKED) ? unpackSequences(parts.shift()!.slice(PACKED.length)) : [];
    if (prefix !== PREFIX || !numbered || !parts.every((part) => /^[\w-]{7}[\da-z]{1,10}$/.test(part))) {
      throw new SpoorError("invalid", "position: it is not one that Spoor gave", {
        hint: "Pass an event's id, the `position` of a search, or the id of a change.",
      });
    }
    for (const [number, sequence] of numbered) this.#byNumber.set(number, sequence);
    for (const part of parts)
      this.#byTag.set(part.slice(0, TAG_LENGTH), Number.parseInt(part.slice(TAG_LENGTH), 36));
  }
}

const tags = new Map<string, string>();

function tagOf({ cluster }: Head): string {
  let tag = tags.get(cluster);
  if (!tag)
    tags.set(cluster, (tag = createHash("sha256").update(cluster).digest("base64url").slice(0, TAG_LENGTH)));
  return tag;
}
