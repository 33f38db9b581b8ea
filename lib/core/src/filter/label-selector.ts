import { SpoorError } from "../general/errors.ts";
import type { Predicate } from "../general/glob.ts";
import { quoted } from "../general/suggest.ts";

export type Labels = Readonly<Record<string, string>>;

const KEY = String.raw`[A-Za-z0-9][\w./-]*`;
const EXISTS = new RegExp(String.raw`^(!?)\s*(${KEY})$`);
const COMPARISON = new RegExp(String.raw`^(${KEY})\s*(==|=|!=|<|>)\s*([\w.-]*)$`);
const SET = new RegExp(String.raw`^(${KEY})\s+(in|notin)\s*\(([\w.,\s-]*)\)$`);

/** Kubernetes' label selectors: `app=web,tier!=db,env in (prod,staging),!canary`. */
export function parseLabelSelector(text: string): Predicate<Labels> {
  const requirements = text.trim() ? splitOutsideParentheses(text).map(parseRequirement) : [];
  return (labels) =>
    requirements.every(({ key, test }) => test(Object.hasOwn(labels, key) ? labels[key] : undefined));
}

function splitOutsideParentheses(text: string): string[] {
  const parts = [""];
  let isInside = false;
  for (const character of text) {
    if (character === "(" || character === ")") isInside = character === "(";
    if (character === "," && !isInside) parts.push("");
    else parts[parts.length - 1] += character;
  }
  return parts.map((part) => part.trim());
}

function parseRequirement(text: string): { key: string; test: Predicate<string | undefined> } {
  const exists = EXISTS.exec(text);
  if (exists) return { key: exists[2]!, test: (value) => (value === undefined) === (exists[1] === "!") };
  const [, key, operator, operand = ""] = COMPARISON.exec(text) ?? SET.exec(text) ?? [];
  const isOrder = operator === "<" || operator === ">";
  if (key === undefined || (isOrder && !isInteger(operand))) {
    throw new SpoorError("invalid", `bad label selector at ${quoted(text)}`, {
      hint: 'Write it as for kubectl: app=web, tier!=db, "env in (prod,staging)" or !canary, joined by commas.',
    });
  }
  if (isOrder) {
    const sign = operator === "<" ? -1 : 1;
    return { key, test: (value = "") => isInteger(value) && sign * (Number(value) - Number(operand)) > 0 };
  }
  const values = new Set<string | undefined>(operand.split(",").map((value) => value.trim()));
  const isNegated = operator === "!=" || operator === "notin";
  return { key, test: (value) => values.has(value) !== isNegated };
}

function isInteger(text: string): boolean {
  return /^-?\d+$/.test(text);
}
