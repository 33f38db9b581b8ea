import type { ChangeRow } from "@spoor/archive/change-table";

/**
 * One buffer for the text of uncommitted rows, used again after each commit. As strings they would all reach V8's
 * old generation, where they would take several times their size before they are collected.
 */
export class PendingBodies {
  #buffer: Buffer;
  #used = 0;

  constructor(bytes: number) {
    // The system gives it memory only as it is written to, so a small import stays small.
    this.#buffer = Buffer.allocUnsafeSlow(bytes);
  }

  /** Moves the row's bodies in, as far as there is room. They are good until `clear`. */
  takeOver(row: ChangeRow): void {
    for (const column of ["fields", "object"] as const) {
      const text = row[column];
      const start = this.#used;
      if (typeof text !== "string" || start + Buffer.byteLength(text) > this.#buffer.length) continue;
      this.#used += this.#buffer.write(text, start);
      row[column] = this.#buffer.subarray(start, this.#used);
    }
  }

  /** Call it only once every row that it took over has been committed. */
  clear(): void {
    this.#used = 0;
  }

  /** Gives up the buffer. Later rows keep their own bodies. */
  release(): void {
    this.#buffer = Buffer.alloc(0);
  }
}
