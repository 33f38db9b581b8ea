import type { Cursor, CursorStore } from "./cursor.ts";

/** Lasts as long as the process. */
export function memoryCursors(): CursorStore {
  let saved: Cursor | undefined;
  return {
    load: () => Promise.resolve(structuredClone(saved)),
    save(cursor) {
      saved = structuredClone(cursor);
      return Promise.resolve();
    },
  };
}
