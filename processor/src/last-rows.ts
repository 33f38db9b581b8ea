import {
  type ChangeGroup,
  type ChangeIndex,
  type ChangeRow,
  type ChangeTable,
  rowsOf,
} from "@spoor/archive/change-table";
import { keyOf, type KeyRange } from "@spoor/core/key-range";
import { Snapshot } from "@spoor/core/snapshot";
import { LRUCache } from "lru-cache";
import type { Trail } from "./attribution/progress.ts";
import { SortedKeys } from "./sorted-keys.ts";

/** The last archived row of one key. It may be a deletion. */
export interface LastRow {
  sequence: number;
  time: number;
  uid: string;
  resourceVersion: string;
  deleted: boolean;
  /** The object: its text until it is committed, and then its place in a packed file. */
  body: string | ChangeGroup;
  row: number;
  trail?: Trail | undefined;
}

/** Objects that changed lately tend to change again, so those stay parsed. All clusters share one. */
export type SnapshotCache = LRUCache<LastRow, Snapshot>;

export function createSnapshotCache(textBytes: number): SnapshotCache {
  return new LRUCache({ maxSize: textBytes, sizeCalculation: ({ text }) => text.length });
}

/** What the archive last said about each key of one cluster. Objects stay packed, at a few hundred bytes each. */
export class LastRows {
  readonly #types = new Map<string, { rows: Map<string, LastRow>; keys: SortedKeys }>();
  readonly #snapshots: SnapshotCache;
  #count = 0;

  constructor(snapshots: SnapshotCache) {
    this.#snapshots = snapshots;
  }

  get count(): number {
    return this.#count;
  }

  get(type: string, key: string): LastRow | undefined {
    return this.#types.get(type)?.rows.get(key);
  }

  keysIn(type: string, range: KeyRange): string[] {
    return this.#types.get(type)?.keys.in(range) ?? [];
  }

  snapshotOf(last: LastRow): Snapshot {
    const cached = this.#snapshots.get(last);
    if (cached) return cached;
    const { body, row } = last;
    return new Snapshot({
      text: typeof body === "string" ? body : body.body("object", row).toString(),
    });
  }

  /** Notes a row that is yet to be committed. */
  add(row: ChangeRow, snapshot: Snapshot): void {
    const last = this.#set(row, snapshot.text, 0)!;
    // A list brings thousands of objects, of which few are about to change.
    if (row.type === "update" || row.type === "create") this.#snapshots.set(last, snapshot);
    else this.#snapshots.delete(last);
  }

  /** Notes a file's rows. A row that is already known now points into this file, which frees its old place. */
  absorb(table: ChangeTable): void {
    for (const { index, group, row } of rowsOf([table])) this.#set(index, group, row);
  }

  /** Forgets the deletions that a new checkpoint has left out. */
  keepOnly(table: ChangeTable): void {
    const kept = new Set<unknown>(table.groups);
    for (const [type, { rows }] of this.#types) {
      const keys = new SortedKeys();
      for (const [key, { body }] of rows) {
        if (kept.has(body)) keys.add(key);
        else if (rows.delete(key)) this.#count -= 1;
      }
      this.#types.set(type, { rows, keys });
    }
  }

  #set(index: ChangeIndex, body: LastRow["body"], row: number): LastRow | undefined {
    let type = this.#types.get(index.resource);
    if (!type) this.#types.set(index.resource, (type = { rows: new Map(), keys: new SortedKeys() }));
    const key = keyOf(index);
    const known = type.rows.get(key);
    const { sequence, time, uid, resourceVersion } = index;
    if (known && known.sequence > sequence) return undefined;
    const last = { sequence, time, uid, resourceVersion, deleted: index.type === "delete", body, row };
    if (known) return Object.assign(known, last);
    type.rows.set(key, last);
    type.keys.add(key);
    this.#count += 1;
    return last;
  }
}
