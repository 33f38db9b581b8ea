import type { BlobStore } from "@spoor/archive/store/blob-store";
import { createMemoryStore } from "@spoor/archive/testing/memory-store";
import type { Cursor } from "@spoor/collector/cursors/cursor";
import { memoryCursors } from "@spoor/collector/cursors/memory";
import { DAY, HOUR, MINUTE, SECOND } from "@spoor/core/general/clock";
import { SpoorError } from "@spoor/core/general/errors";
import { ApiError } from "@spoor/kube/api-error";
import { violationsOf } from "./invariants.ts";
import { ModelTopic } from "./model-topic.ts";
import { Process } from "./process.ts";
import { runCollector, runProcessor, runUpkeep, type Surroundings } from "./programs.ts";
import { type Archived, readArchive } from "./read-archive.ts";
import { BUILT_IN, CUSTOM, Workload } from "./workload.ts";
import { type Fault, World } from "./world.ts";

const STEPS = 40;
/** After any other fault the API server and the topic still hold everything, so nothing may be missing. */
const DESTRUCTIVE: Fault[] = ["410", "interrupted list", "rebuilt cluster", "expired records", "lost cursor"];

/** Takes a rule out of the protocol, from outside. */
export interface Sabotage {
  store?: (store: BlobStore) => BlobStore;
  carry?: Surroundings["carry"];
}

export interface Run {
  violations: string[];
  trace: string[];
  struck: ReadonlySet<Fault>;
  archived: Archived;
}

/** A storm of writes and faults, then a calm in which the programs catch up, then the verdict. */
export function simulate(seed: number, sabotage: Sabotage = {}): Promise<Run> {
  return new Simulation(seed, sabotage).run();
}

class Simulation {
  readonly #world: World;
  readonly #workload: Workload;
  readonly #store = createMemoryStore();
  readonly #topic = new ModelTopic();
  readonly #around: Surroundings;
  readonly #bugs: string[] = [];
  #cursors = memoryCursors();
  #collectors: Process[] = [];
  #processors: Process[] = [];
  #started = 0;
  #loads = 0;
  #hasForgottenCrd = false;
  #collectorsDownUntil = 0;
  #forbidden = { type: "", until: 0 };

  constructor(seed: number, { store = (same) => same, carry = (same) => same }: Sabotage) {
    const world = (this.#world = new World(seed));
    this.#workload = new Workload(world);
    const { cluster } = this.#workload;
    cluster.intercept = (verb, type, page) => {
      const isForbidden = type === this.#forbidden.type && world.clock.now() < this.#forbidden.until;
      if (isForbidden && verb !== "read") throw new ApiError(403);
      if (page?.after && world.strikes("interrupted list", 0.2)) throw new ApiError(world.pick([410, 500]));
    };
    this.#around = {
      world,
      api: cluster,
      cursors: { load: () => this.#loadCursor(), save: (cursor) => this.#cursors.save(cursor) },
      topic: this.#topic,
      store: store(this.#store),
      carry,
    };
  }

  async run(): Promise<Run> {
    const world = this.#world;
    for (let count = world.below(10); count > 0; count--) this.#workload.write();
    const startsCalm = world.chance(0.6);
    if (startsCalm) await this.#pass(5 * SECOND);

    world.isCalm = false;
    for (let step = 0; step < STEPS; step++) {
      for (let count = world.below(4); count > 0; count--) this.#workload.write();
      await this.#disturb();
      await this.#pass(world.below(world.pick([100, 3 * SECOND, 15 * SECOND])));
    }
    world.isCalm = true;
    await this.#recover();

    const archived = await readArchive(this.#store);
    const mayHaveGaps = !startsCalm || DESTRUCTIVE.some((fault) => world.struck.has(fault));
    const mayMissCrdDeletion = !startsCalm || this.#hasForgottenCrd || world.struck.has("expired records");
    const excuses = { mayHaveGaps, mayMissCrdDeletion };
    const violations = [...this.#bugs, ...violationsOf(archived, this.#workload, excuses)];
    return { violations, trace: world.trace, struck: world.struck, archived };
  }

  async #loadCursor(): Promise<Cursor | undefined> {
    const cursor = await this.#cursors.load();
    const knowsCrd = cursor?.types.some(({ custom }) => custom);
    if (this.#loads++ > 0 && !knowsCrd) this.#hasForgottenCrd = true;
    return cursor;
  }

  async #disturb(): Promise<void> {
    const [world, workload, topic] = [this.#world, this.#workload, this.#topic];
    const { cluster } = workload;
    const soon = (): number => world.clock.now() + world.below(MINUTE);
    if (world.strikes("replay", 0.05)) topic.offset = world.below(topic.offset);
    if (world.strikes("expired records", 0.04)) topic.expireBefore(topic.end - world.below(3));
    if (world.strikes("lost cursor", 0.04)) this.#cursors = memoryCursors();
    if (world.strikes("frozen collector", 0.04)) this.#collectors.at(-1)?.freeze(world.below(MINUTE));
    if (world.strikes("410", 0.1)) cluster.compact();
    if (world.strikes("broken watch", 0.1)) cluster.disconnect();
    if (world.strikes("deleted CRD", 0.06)) workload.toggleCrd();
    if (world.strikes("upkeep", 0.1)) this.#start("upkeep", runUpkeep);
    if (world.strikes("a day passes", 0.03)) world.clock.jump(DAY);
    if (world.strikes("forbidden", 0.03)) {
      this.#forbidden = { type: world.pick([BUILT_IN, CUSTOM]), until: soon() };
      cluster.disconnect();
    }
    if (world.strikes("second collector", 0.06)) {
      if (this.#collectors.length > 1) this.#collectors.shift()!.isDead = true;
      this.#collectors.push(this.#start("collector", runCollector));
    }
    if (world.strikes("collector down", 0.05)) {
      for (const collector of this.#collectors) collector.isDead = true;
      this.#collectorsDownUntil = soon();
    }
    if (world.strikes("rebuilt cluster", 0.03)) {
      workload.rebuild();
      if (world.chance(0.5)) workload.toggleCrd();
    }
  }

  async #recover(): Promise<void> {
    const world = this.#world;
    this.#collectorsDownUntil = 0;
    // Long enough for every stalled write to land.
    await this.#pass(2 * MINUTE);
    // The periodic list, which heals what lost records left stale, is due after this.
    world.clock.jump(7 * HOUR);
    await this.#pass(MINUTE);
  }

  /** Restarts what has died, as Kubernetes would, and lets time pass. */
  async #pass(ms: number): Promise<void> {
    const world = this.#world;
    this.#collectors = this.#collectors.filter(({ isDead }) => !isDead);
    this.#processors = this.#processors.filter(({ isDead }) => !isDead);
    if (this.#collectors.length === 0 && world.clock.now() >= this.#collectorsDownUntil)
      this.#collectors.push(this.#start("collector", runCollector));
    while (this.#processors.length < (world.enabled.has("stalled writer") ? 2 : 1))
      this.#processors.push(this.#start("processor", runProcessor));
    await world.clock.advance(ms);
  }

  #start(role: string, program: (process: Process, around: Surroundings) => Promise<void>): Process {
    const process = new Process(this.#world, `${role}-${++this.#started}`);
    this.#world.log(`${process.name} starts`);
    program(process, this.#around).catch((error: unknown) => {
      process.isDead = true;
      if (!(error instanceof SpoorError)) this.#bugs.push(`bug: ${(error as Error).stack}`);
    });
    return process;
  }
}
