/** Splits `path=value` at the first `=` outside brackets and quotes, where a path may have its own. */
export function splitAssignment(text: string): [path: string, value: string | undefined] {
  let depth = 0;
  let quote: string | undefined;
  for (let i = 0; i < text.length; i++) {
    const character = text[i]!;
    if (character === "\\") i++;
    else if (quote) quote = character === quote ? undefined : quote;
    else if (character === '"' || character === "'") quote = character;
    else if ("[{".includes(character)) depth++;
    else if ("]}".includes(character)) depth--;
    else if (character === "=" && depth <= 0) return [text.slice(0, i), text.slice(i + 1)];
  }
  return [text, undefined];
}
