import { compareKeys, type KeyRange } from "@spoor/core/changes/key-range";

/**
 * Finds the keys in a page's range without scanning all keys for each page. Sorting is put off until a
 * range needs it, and a list never does: each of its pages adds only keys that lie before the next.
 */
export class SortedKeys {
  #sorted: string[] = [];
  #added: string[] = [];
  #highestAdded = "";

  add(key: string): void {
    this.#added.push(key);
    if (compareKeys(key, this.#highestAdded) > 0) this.#highestAdded = key;
  }

  in({ from, to }: KeyRange): string[] {
    if (this.#added.length > 0 && compareKeys(from, this.#highestAdded) <= 0) {
      this.#sorted = this.#sorted.concat(this.#added).sort(compareKeys);
      this.#added = [];
      this.#highestAdded = "";
    }
    return this.#sorted.slice(this.#countBefore(from), to === null ? undefined : this.#countBefore(to));
  }

  #countBefore(key: string): number {
    let low = 0;
    let high = this.#sorted.length;
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (compareKeys(this.#sorted[middle]!, key) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
