import { identityOf } from "@spoor/archive/change-table";

export interface Target {
  resource: string;
  namespace: string;
  name: string;
}

/** Some objects, each with the stretch of time in which something about it is sought. */
export class Windows {
  readonly names = new Set<string>();
  readonly #byObject = new Map<string, { from: number; to: number }>();

  get span(): { from: number; to: number } {
    const span = { from: Infinity, to: 0 };
    for (const { from, to } of this.#byObject.values()) {
      span.from = Math.min(span.from, from);
      span.to = Math.max(span.to, to);
    }
    return span;
  }

  add(target: Target, from: number, to: number): void {
    const identity = identityOf(target);
    const known = this.#byObject.get(identity) ?? { from, to };
    this.#byObject.set(identity, { from: Math.min(known.from, from), to: Math.max(known.to, to) });
    this.names.add(target.name);
  }

  has(target: Target, from: number, to: number): boolean {
    const window = this.#byObject.get(identityOf(target));
    return window !== undefined && from <= window.to && to >= window.from;
  }

  /** A batch may hold evidence of last week and of this second, and needs nothing from the days between. */
  overlaps(from: number, to: number): boolean {
    for (const window of this.#byObject.values()) if (from <= window.to && to >= window.from) return true;
    return false;
  }
}

/** Stands for the requests that name no object: any of that type in that namespace may be meant. */
export function namelessOf({ resource, namespace }: Target): Target {
  return { resource, namespace, name: "" };
}
