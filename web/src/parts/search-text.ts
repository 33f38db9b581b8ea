/** The search box's text, such as `kind:deploy actor:"Ann Lee" timeout`, to and from a filter. */
import type { FilterInput } from "@spoor/core/filter/filter";
import type { Parameters } from "../app/links.ts";

export type FilterKey = keyof FilterInput;

const QUOTED = /^"(?:[^"]|"")*"$/;

/** Words with no known key, such as `web:1.4`, go to `rest`. */
export function parseSearch(text: string, keys: readonly FilterKey[], rest: FilterKey): Parameters {
  const filter: Record<string, string[]> = {};
  const words: string[] = [];
  for (const word of text.match(/(?:"[^"]*"|\S)+/g) ?? []) {
    const key = keys.find((one) => word.startsWith(`${one}:`));
    if (key) (filter[key] ??= []).push(unquote(word.slice(key.length + 1)));
    else words.push(unquote(word));
  }
  if (words.length > 0) (filter[rest] ??= []).push(words.join(" "));
  return filter;
}

export function formatSearch(filter: Parameters, keys: readonly FilterKey[]): string {
  const termsOf = (key: FilterKey): string[] => [filter[key] ?? []].flat();
  const keyed = keys.flatMap((key) =>
    termsOf(key).map((term) => `${key}:${/[\s"]/.test(term) ? quote(term) : term}`),
  );
  const text = termsOf("text").map((term) => {
    const isPlain = !term.includes('"') && parseSearch(term, keys, "text").text?.[0] === term;
    return isPlain ? term : quote(term);
  });
  return [...keyed, ...text].join(" ");
}

function quote(text: string): string {
  return `"${text.replaceAll('"', '""')}"`;
}

function unquote(text: string): string {
  return QUOTED.test(text) ? text.slice(1, -1).replaceAll('""', '"') : text;
}
