import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { link, mkdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf, messageOf, SpoorError } from "@spoor/core/general/errors";
import { stateFolder } from "./state-folder.ts";

const MIN_BYTES = 16;
const HOW_TO_MAKE = "Make one with `openssl rand -hex 32`, keep it, and name it with --fingerprint-key.";

/** Each cluster gets a key of its own, so that equal Secrets in two clusters do not show as equal. */
export async function loadFingerprintKey(options: { file?: string; cluster: string }): Promise<Uint8Array> {
  const file = options.file ?? (await defaultKeyFile());
  // Latin-1 keeps every byte. An editor that adds a line ending must not change the key.
  const content = await readFile(file, "latin1").catch((cause: unknown) => {
    const message = `cannot read the fingerprint key: ${messageOf(cause)}`;
    throw new SpoorError("invalid", message, { cause, hint: HOW_TO_MAKE });
  });
  const secret = Buffer.from(content.replace(/\r?\n$/, ""), "latin1");
  if (secret.length < MIN_BYTES) {
    const message = `the fingerprint key in ${file} is shorter than ${MIN_BYTES} bytes`;
    throw new SpoorError("invalid", message, { hint: HOW_TO_MAKE });
  }
  return createHmac("sha256", secret).update(options.cluster).digest();
}

async function defaultKeyFile(): Promise<string> {
  const file = join(stateFolder(), "fingerprint.key");
  if (existsSync(file)) return file;
  const draft = `${file}.${randomUUID()}`;
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(draft, `${randomBytes(32).toString("hex")}\n`, { mode: 0o600, flush: true });
    // Unlike a rename, a link never replaces the key that another process made meanwhile.
    await link(draft, file).finally(() => rm(draft));
  } catch (cause) {
    if (codeOf(cause) === "EEXIST" && existsSync(file)) return file;
    throw new SpoorError("unavailable", `cannot make a fingerprint key: ${messageOf(cause)}`, {
      cause,
      hint: "Set SPOOR_STATE_DIR to a writable folder, or name a key with --fingerprint-key.",
    });
  }
  return file;
}
