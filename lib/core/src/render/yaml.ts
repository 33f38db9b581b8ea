/** YAML as kubectl prints it. No library tells which path a line belongs to, which blame and hunk headers need. */
import { equalJson } from "../general/equal.ts";
import { isJsonObject, type Json, type JsonObject } from "../general/json.ts";
import { mergeKeyOf } from "../diff/merge-key.ts";
import { appendStep, labelOf, type PathStep } from "../paths/path.ts";
import { inlineYaml, multilineYaml } from "./yaml-scalar.ts";

export interface YamlLine {
  text: string;
  /** The path of the value on this line, with list elements named as in a diff. */
  path: string;
  /** The path of what holds it, or of the string that it is a line of. */
  parent: string;
}

/** A line whose path is not printed yet: a diff needs only the parent, and that for one line of each hunk. */
export interface Line extends Omit<YamlLine, "path"> {
  /** From the parent to the value. A line of a string has none. */
  step: PathStep | undefined;
}

export function toYaml(value: Json): string {
  return `${linesOf(value)
    .map((line) => line.text)
    .join("\n")}\n`;
}

export function yamlLines(value: Json): YamlLine[] {
  return linesOf(value).map(({ text, parent, step }) => ({
    text,
    path: step === undefined ? parent : appendStep(parent, step),
    parent,
  }));
}

/**
 * The lines of two values, as far as a diff needs them. Most of an object is unchanged, so the fields before the
 * first that differs are written once, and those after the last only until there are `context` lines of them.
 */
export function linesToCompare(
  before: Json | undefined,
  after: Json | undefined,
  context: number,
): [Line[], Line[]] {
  if (!isJsonObject(before) || !isJsonObject(after) || !hasChildren(before) || !hasChildren(after))
    return [linesOf(before), linesOf(after)];
  const [old, current] = [fieldsOf(before), fieldsOf(after)];
  const isSame = (a: string | undefined, b: string | undefined): boolean =>
    a !== undefined && a === b && equalJson(before[a], after[a]);
  let start = 0;
  while (isSame(old[start], current[start])) start++;
  const last: string[] = [];
  while (old.length > start && current.length > start && isSame(old.at(-1), current.at(-1))) {
    last.push(old.pop()!);
    current.pop();
  }
  const head = new Writer().fields(after, old.slice(0, start), TOP);
  const tail = new Writer(context).fields(after, last.reverse(), TOP);
  return [
    head.concat(new Writer().fields(before, old.slice(start), TOP), tail),
    head.concat(new Writer().fields(after, current.slice(start), TOP), tail),
  ];
}

function linesOf(value: Json | undefined): Line[] {
  if (value === undefined) return [];
  if (hasChildren(value)) return new Writer().children(value, TOP);
  return [{ text: inlineYaml(value), parent: "", step: undefined }];
}

interface Place {
  /** What the first line starts with. It may hold the dashes of the lists around it. */
  lead: string;
  indent: string;
  path: string;
  field?: PathStep;
}

const TOP: Place = { lead: "", indent: "", path: "" };

/** YAML's limit is 1,024 characters for a key that has no `?` before it. */
const MAX_SIMPLE_KEY = 1000;

class Writer {
  readonly #lines: Line[] = [];
  readonly #enough: number;

  /** It starts no further value once it has `enough` lines. */
  constructor(enough = Infinity) {
    this.#enough = enough;
  }

  children(value: Json[] | JsonObject, place: Place): Line[] {
    return Array.isArray(value) ? this.#items(value, place) : this.fields(value, fieldsOf(value), place);
  }

  fields(value: JsonObject, fields: string[], { lead, indent, path: parent }: Place): Line[] {
    const lines = this.#lines;
    const deeper = `${indent}  `;
    for (const step of fields) {
      if (lines.length >= this.#enough) break;
      const child = value[step];
      if (child === undefined) continue;
      const key = inlineYaml(step);
      const isLong = key.length > MAX_SIMPLE_KEY;
      if (isLong) lines.push({ text: `${lead}? ${key}`, parent, step });
      const label = isLong ? indent : lead + key;
      if (hasChildren(child)) {
        lines.push({ text: `${label}:`, parent, step });
        const inner = Array.isArray(child) ? indent : deeper;
        this.children(child, { lead: inner, indent: inner, path: appendStep(parent, step), field: step });
      } else this.#leaf(child, `${label}: `, parent, step, deeper);
      lead = indent;
    }
    return lines;
  }

  #items(items: Json[], { lead, indent, path: parent, field }: Place): Line[] {
    const deeper = `${indent}  `;
    const key = mergeKeyOf(field, items);
    for (const [index, item] of items.entries()) {
      if (this.#lines.length >= this.#enough) break;
      const step = key === undefined ? index : { key, value: labelOf(item, key)! };
      if (hasChildren(item))
        this.children(item, { lead: `${lead}- `, indent: deeper, path: appendStep(parent, step) });
      else this.#leaf(item, `${lead}- `, parent, step, deeper);
      lead = indent;
    }
    return this.#lines;
  }

  #leaf(value: Json, lead: string, parent: string, step: PathStep, indent: string): void {
    if (typeof value !== "string" || !value.includes("\n")) {
      this.#lines.push({ text: lead + inlineYaml(value), parent, step });
      return;
    }
    const { header, lines } = multilineYaml(value);
    const path = appendStep(parent, step);
    this.#lines.push({ text: lead + header, parent, step });
    for (const line of lines)
      this.#lines.push({ text: line && indent + line, parent: path, step: undefined });
  }
}

function hasChildren(value: Json): value is Json[] | JsonObject {
  return (
    typeof value === "object" &&
    value !== null &&
    (Array.isArray(value) ? value : Object.keys(value)).length > 0
  );
}

function fieldsOf(value: JsonObject): string[] {
  return Object.keys(value).sort(compareLikeKubectl);
}

/** Letters come after all other characters, and runs of digits compare as numbers: `a2` before `a10`. */
function compareLikeKubectl(a: string, b: string): number {
  let i = 0;
  while (i < a.length && a.charCodeAt(i) === b.charCodeAt(i)) i++;
  if (i === a.length || i === b.length) return a.length - b.length;
  const [x, y] = [a.charCodeAt(i), b.charCodeAt(i)];
  if (isLetter(x) !== isLetter(y)) return isLetter(x) ? 1 : -1;
  return digitsAt(a, i) - digitsAt(b, i) || x - y;
}

function isLetter(code: number): boolean {
  return code > 127 || ((code | 32) >= 97 && (code | 32) <= 122);
}

function digitsAt(text: string, start: number): number {
  let end = start;
  while (text.charCodeAt(end) >= 48 && text.charCodeAt(end) <= 57) end++;
  return end - start;
}
