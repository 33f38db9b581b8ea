import { useSyncExternalStore } from "react";

export interface Store<T> {
  get(this: void): T;
  set(this: void, value: T): void;
  /** The value, as a hook. */
  use(this: void): T;
}

export function createStore<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  const get = (): T => value;
  function subscribe(listener: () => void): () => void {
    listeners.add(listener);
    return () => listeners.delete(listener);
  }
  return {
    get,
    set(next) {
      value = next;
      for (const listener of listeners) listener();
    },
    use: () => useSyncExternalStore(subscribe, get),
  };
}

type Area = "localStorage" | "sessionStorage";

// A browser that blocks site data throws. Settings then last as long as the page.
export function recall(area: Area, key: string): string | undefined {
  try {
    return window[area].getItem(`spoor.${key}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function remember(area: Area, key: string, value: string | undefined): void {
  try {
    if (value === undefined) window[area].removeItem(`spoor.${key}`);
    else window[area].setItem(`spoor.${key}`, value);
  } catch {}
}
