import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { type Config, EMPTY_CONFIG } from "@spoor/core/config/config-types";
import { codeOf, messageOf, SpoorError } from "@spoor/core/general/errors";

const DEFAULT_FILE = "spoor.yaml";
/** Enough to exceed the parser's limit in any encoding, without reading an endless file. */
const MAX_BYTES = 4 * 1024 * 1024 + 8;

/** Reads the named file, or else ./spoor.yaml if there is one. */
export async function loadConfig(file: string | undefined, env = process.env): Promise<Config> {
  const path = file ?? DEFAULT_FILE;
  let bytes: Buffer;
  try {
    bytes = await buffer(createReadStream(path, { end: MAX_BYTES }));
  } catch (error) {
    if (file === undefined && codeOf(error) === "ENOENT") return EMPTY_CONFIG;
    throw new SpoorError("invalid", `cannot read the configuration ${path}: ${messageOf(error)}`, {
      hint: "Give --config a readable YAML file.",
      cause: error,
    });
  }
  // Loaded late, so that a process without a configuration pays for none of its libraries.
  const { parseConfig } = await import("@spoor/core/config/config");
  return parseConfig(legacyHookDecode(bytes, "utf-8"), { file: path, env });
}
