import { SpoorError } from "@spoor/core/general/errors";

/** Printable ASCII without `\`. No leading dot, which rules out `..` and a store's own hidden files. */
const SEGMENT = /^(?!\.)[!-[\]-~]{1,255}$/;

export function isKey(key: string): boolean {
  return key.split("/").every((segment) => SEGMENT.test(segment));
}

/** Keys are also read from heads, which anyone who can write to the archive can edit. */
export function checkKey(key: string): string {
  if (isKey(key)) return key;
  throw new SpoorError("invalid", `${JSON.stringify(key.slice(0, 200))} is not a valid key in an archive`);
}

/** The empty prefix stands for the whole store. */
export function checkPrefix(prefix: string): string {
  if (prefix !== "") checkKey(prefix.endsWith("/") ? prefix.slice(0, -1) : `${prefix}/`);
  return prefix;
}
