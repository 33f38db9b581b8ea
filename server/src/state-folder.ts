import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Where Spoor keeps what outlives a run. It may not exist yet. */
export function stateFolder(): string {
  const { SPOOR_STATE_DIR, XDG_STATE_HOME } = process.env;
  return resolve(SPOOR_STATE_DIR || join(XDG_STATE_HOME || join(homedir(), ".local", "state"), "spoor"));
}
