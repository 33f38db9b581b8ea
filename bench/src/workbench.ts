import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { writeFleet } from "./fleet/fleet.ts";
import { BINARY, cpuMsOf, type Usage, usageOfNode } from "./usage.ts";

export const EVENTS = 300_000;

/** What the suites share. Each part is made when it is first needed. */
export class Workbench {
  /** Removed at the end. */
  readonly folder: string;
  #events: Promise<string> | undefined;
  #parseMs: Promise<number> | undefined;
  #imported: Promise<{ archive: string; usage: Usage }> | undefined;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** For Spoor's processes, so that they leave nothing in the user's state folder. */
  get env(): NodeJS.ProcessEnv {
    return { SPOOR_STATE_DIR: join(this.folder, "state") };
  }

  /** The generator's fleet, as a saved watch stream. */
  events(): Promise<string> {
    const file = join(this.folder, "fleet.jsonl");
    return (this.#events ??= writeFleet(file, { events: EVENTS }).then(() => file));
  }

  /** The CPU time of `JSON.parse` on each of its lines, without the reading. */
  parseMs(): Promise<number> {
    return (this.#parseMs ??= this.events().then(async (file) => {
      let total = 0;
      let lines: string[] = [];
      const parse = (): void => lines.forEach((line) => JSON.parse(line));
      for await (const line of createInterface({ input: createReadStream(file) })) {
        if (lines.push(line) < 2000) continue;
        total += await cpuMsOf(parse);
        lines = [];
      }
      return total + (await cpuMsOf(parse));
    }));
  }

  /** The same, imported into a folder. */
  imported(): Promise<{ archive: string; usage: Usage }> {
    const archive = join(this.folder, "archive");
    return (this.#imported ??= this.events().then(async (file) => ({
      archive,
      usage: await usageOfNode([BINARY, "import", file, "--archive", archive], this.env),
    })));
  }
}

export async function bytesIn(folder: string): Promise<number> {
  const paths = await readdir(folder, { recursive: true });
  const stats = await Promise.all(paths.map((path) => stat(join(folder, path))));
  return stats.reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0);
}
