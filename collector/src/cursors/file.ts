import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, messageOf, SpoorError } from "@spoor/core/general/errors";
import { type CursorStore, parseCursor } from "./cursor.ts";

export function fileCursors(file: string): CursorStore {
  const failure = (verb: string, cause: unknown): SpoorError =>
    new SpoorError("unavailable", `cannot ${verb} the cursor ${file}: ${messageOf(cause)}`, {
      cause,
      hint: "Check the folder's permissions and free space.",
    });
  return {
    async load() {
      const text = await readFile(file, "utf8").catch((error: unknown) => {
        if (codeOf(error) !== "ENOENT") throw failure("read", error);
      });
      return text ? parseCursor(text, file) : undefined;
    },
    async save(cursor) {
      const draft = `${file}.tmp`;
      try {
        await mkdir(dirname(file), { recursive: true });
        await writeFile(draft, JSON.stringify(cursor), { flush: true });
        await rename(draft, file);
      } catch (error) {
        throw failure("write", error);
      }
    },
  };
}
