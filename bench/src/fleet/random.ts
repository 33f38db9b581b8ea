export const WORDS =
  `auth billing cart catalog checkout search media ledger fraud email notify report ingest export
  order invoice profile session gateway pricing stock route tenant audit queue cache index stream batch sync policy
  quota timeout retry pool region shard token limit feature host port level mode`.split(/\s+/);

const SUFFIX_LETTERS = "bcdfghjklmnpqrstvwxz2456789".split("");

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function at<T>(items: readonly T[], index: number): T {
  const item = items.at(index);
  if (item === undefined) throw new RangeError(`there is no item ${index}`);
  return item;
}

/** Seeded made-up values. The generator is sfc32, whose 128 bits of state keep random ids from repeating. */
export class Random {
  #a = 0x9e3779b9;
  #b = 0x243f6a88;
  #c = 0xb7e15162;
  #counter: number;

  constructor(seed: number) {
    this.#counter = seed;
    times(16, () => this.#next());
  }

  #next(): number {
    const result = (((this.#a + this.#b) | 0) + this.#counter) | 0;
    this.#counter = (this.#counter + 1) | 0;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (this.#c + (this.#c << 3)) | 0;
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + result) | 0;
    return result >>> 0;
  }

  fraction(): number {
    return this.#next() / 2 ** 32;
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** Both ends included. */
  int(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  pick<T>(items: readonly T[]): T {
    return at(items, this.int(0, items.length - 1));
  }

  /** Strongly favours the first items. */
  pickSkewed<T>(items: readonly T[]): T {
    return at(items, Math.floor(this.fraction() ** 3 * items.length));
  }

  hex(length: number): string {
    const blocks = times(Math.ceil(length / 8), () => this.#next().toString(16).padStart(8, "0"));
    return blocks.join("").slice(0, length);
  }

  uuid(): string {
    return `${this.hex(8)}-${this.hex(4)}-4${this.hex(3)}-a${this.hex(3)}-${this.hex(12)}`;
  }

  /** As Kubernetes appends to a generated name. */
  suffix(length: number): string {
    return times(length, () => this.pick(SUFFIX_LETTERS)).join("");
  }

  ip(): string {
    return `10.${this.int(0, 255)}.${this.int(0, 255)}.${this.int(2, 254)}`;
  }

  word(): string {
    return this.pick(WORDS);
  }

  settingValue(): string {
    return this.pick([
      () => `${this.int(1, 9999)}`,
      () => this.pick(["true", "false"]),
      () => this.hex(16),
      () => this.word(),
      () => `https://${this.word()}-${this.word()}.svc.cluster.local:${this.int(3000, 9999)}`,
    ])();
  }
}
