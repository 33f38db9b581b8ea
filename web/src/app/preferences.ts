/** A reader's own settings. They stay out of the URL, so that a shared link does not impose them. */
import { createStore, recall, remember, type Store } from "./store.ts";

function preference<const T extends string>(key: string, choices: readonly T[], fallback: T): Store<T> {
  const saved = recall("localStorage", key);
  const store = createStore(choices.find((choice) => choice === saved) ?? fallback);
  return {
    ...store,
    set(value) {
      remember("localStorage", key, value);
      store.set(value);
    },
  };
}

const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";

export const theme = preference("theme", ["light", "dark"], systemTheme);
export const zone = preference("zone", ["local", "utc"], "local");
export const diffLayout = preference("layout", ["unified", "split"], "unified");
