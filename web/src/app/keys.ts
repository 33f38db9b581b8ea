import { useEffect, useEffectEvent } from "react";

/** Single keys, except while the reader is typing. */
export function useKeys(actions: Record<string, () => void>): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const isTyping = (target as Element).closest("input:not([type=checkbox]), select, dialog");
    if (ctrlKey || metaKey || altKey || isTyping || !Object.hasOwn(actions, key)) return;
    event.preventDefault();
    actions[key]!();
  });
  useEffect(() => {
    document.addEventListener("keydown", onKey);
    return () => document.removeEventListener("keydown", onKey);
  }, []);
}
