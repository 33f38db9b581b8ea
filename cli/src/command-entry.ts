import type { Command } from "commander";

export interface CommandEntry {
  name: string;
  group: string;
  summary: string;
  /** Only the chosen command is loaded, which keeps `--help` instant and the collector small. */
  load(this: void): Promise<{ define(command: Command, all: readonly CommandEntry[]): void }>;
}
