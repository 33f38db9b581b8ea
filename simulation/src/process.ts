import { type Clock, MINUTE, SECOND } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import type { World } from "./world.ts";

/** What the processes on one machine share. */
export interface Machine {
  clockAheadMs: number;
}

/**
 * A program's only way to the outside. A crash between two requests looks, from outside, like one just after the
 * first, so a crash on either side of every request and every sleep is a crash at every await.
 */
export class Process {
  readonly name: string;
  readonly clock: Clock;
  isDead = false;
  readonly #world: World;
  #frozenUntil = 0;

  constructor(world: World, role: string, machine: Machine) {
    const { now, monotonic, random, sleep } = world.clock;
    this.#world = world;
    this.name = `${role}-${++world.processes}`;
    this.clock = {
      now: () => now() + machine.clockAheadMs,
      monotonic,
      random,
      sleep: (ms, signal) => sleep(ms, signal).then(() => this.resume("sleep", 0.002)),
    };
  }

  /** Runs a program. Any failure ends the process, and one that no user should meet is a bug. */
  run(program: (process: Process) => Promise<void>): this {
    this.#world.log(`${this.name} starts`);
    program(this).catch((error: unknown) => {
      this.isDead = true;
      if (!(error instanceof SpoorError)) this.#world.bugs.push(`bug: ${(error as Error).stack}`);
    });
    return this;
  }

  freeze(ms: number): void {
    this.#frozenUntil = Math.max(this.#frozenUntil, this.#world.clock.now() + ms);
  }

  /** Returns when the process may go on, which for a dead one is never. */
  async resume(where: string, crashRate = 0.01): Promise<void> {
    const world = this.#world;
    while (world.clock.now() < this.#frozenUntil)
      await world.clock.sleep(this.#frozenUntil - world.clock.now());
    this.isDead ||= world.strikes("crash", crashRate, `${this.name} ${where}`);
    if (this.isDead) await new Promise(() => {});
  }

  /** It may fail before it has had its effect, or after. */
  async request<T>(what: string, perform: () => Promise<T>): Promise<T> {
    const world = this.#world;
    const where = `${this.name} ${what}`;
    await this.resume(`before ${what}`);
    await world.clock.sleep(world.below(50));
    if (world.strikes("failed request", 0.04, where)) throw timedOut();
    const result = await perform().finally(() => this.resume(`after ${what}`));
    if (world.strikes("lost acknowledgement", 0.04, where)) throw timedOut();
    return result;
  }

  /** A request that may also take effect much later: while its sender waits, or after it has given up or died. */
  write<T>(what: string, perform: () => Promise<T>): Promise<T> {
    const world = this.#world;
    const where = `${this.name} ${what}`;
    const later = (ms: number): Promise<T> => world.clock.sleep(world.below(ms)).then(perform);
    return this.request(what, () => {
      if (world.strikes("stalled writer", 0.04, where)) return later(2 * MINUTE);
      if (!world.strikes("delayed write", 0.03, where)) return perform();
      void later(30 * SECOND);
      return Promise.reject(timedOut());
    });
  }
}

function timedOut(): SpoorError {
  return new SpoorError("unavailable", "timed out");
}
