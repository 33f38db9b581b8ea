/** YAML as kubectl prints it. No library tells which path a line belongs to, which blame and hunk headers need. */
import type { Json, JsonObject } from "../json.ts";
import { mergeKeyOf } from "../merge-key.ts";
import { appendStep, labelOf, type Step } from "../path.ts";
import { inlineYaml, multilineYaml } from "./yaml-scalar.ts";

export interface YamlLine {
  text: string;
  /** The path of the value on this line, with list elements named as in a diff. */
  path: string;
  /** The path of what holds it, or of the string that it is a line of. */
  parent: string;
}

export function toYaml(value: Json): string {
  return `${yamlLines(value)
    .map((line) => line.text)
    .join("\n")}\n`;
}

export function yamlLines(value: Json): YamlLine[] {
  const lines: YamlLine[] = [];
  if (hasChildren(value)) writeChildren(lines, value, { lead: "", indent: "", path: "" });
  else lines.push({ text: inlineYaml(value), path: "", parent: "" });
  return lines;
}

interface Place {
  /** What the first line starts with. It may hold the dashes of the lists around it. */
  lead: string;
  indent: string;
  path: string;
  field?: Step;
}

/** YAML's limit is 1,024 characters for a key that has no `?` before it. */
const MAX_SIMPLE_KEY = 1000;

function hasChildren(value: Json): value is Json[] | JsonObject {
  return (
    typeof value === "object" &&
    value !== null &&
    (Array.isArray(value) ? value : Object.keys(value)).length > 0
  );
}

function writeChildren(lines: YamlLine[], value: Json[] | JsonObject, place: Place): void {
  const { indent, path: parent } = place;
  const deeper = `${indent}  `;
  let { lead } = place;
  if (Array.isArray(value)) {
    const key = mergeKeyOf(place.field, value);
    for (const [index, item] of value.entries()) {
      const path = appendStep(parent, key === undefined ? index : { key, value: labelOf(item, key)! });
      if (hasChildren(item)) writeChildren(lines, item, { lead: `${lead}- `, indent: deeper, path });
      else writeLeaf(lines, item, { text: `${lead}- `, path, parent }, deeper);
      lead = indent;
    }
    return;
  }
  for (const field of Object.keys(value).sort(compareLikeKubectl)) {
    const child = value[field];
    if (child === undefined) continue;
    const path = appendStep(parent, field);
    const key = inlineYaml(field);
    const isLong = key.length > MAX_SIMPLE_KEY;
    if (isLong) lines.push({ text: `${lead}? ${key}`, path, parent });
    const text = isLong ? `${indent}:` : `${lead}${key}:`;
    if (hasChildren(child)) {
      lines.push({ text, path, parent });
      const inner = Array.isArray(child) ? indent : deeper;
      writeChildren(lines, child, { lead: inner, indent: inner, path, field });
    } else writeLeaf(lines, child, { text: `${text} `, path, parent }, deeper);
    lead = indent;
  }
}

function writeLeaf(lines: YamlLine[], value: Json, { text, path, parent }: YamlLine, indent: string): void {
  if (typeof value !== "string" || !value.includes("\n")) {
    lines.push({ text: text + inlineYaml(value), path, parent });
    return;
  }
  const block = multilineYaml(value);
  lines.push({ text: text + block.header, path, parent });
  for (const line of block.lines) lines.push({ text: line && indent + line, path, parent: path });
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
