import { printable } from "../general/printable.ts";
import type { Hunk } from "./hunks.ts";
import { changedWords, type Span } from "./words.ts";

export interface HunkStyle {
  color: boolean;
  /** Highlights the changed words within a line. It needs `color`, and is on by default. */
  words?: boolean | undefined;
}

const COLORS = { "-": "\x1b[31m", "+": "\x1b[32m", "@": "\x1b[36m" };
const RESET = "\x1b[0m";

/** A unified diff without its file headers. Each line ends in a line break, and is safe for a terminal. */
export function formatHunks(hunks: readonly Hunk[], { color, words = true }: HunkStyle): string {
  const paint = (sign: keyof typeof COLORS, text: string): string =>
    color ? COLORS[sign] + text + RESET : text;
  // A line of context stands between hunks, so that no run of changes is paired across two.
  const all =
    color && words ? hunks.flatMap((hunk) => [...hunk.lines, { sign: " " as const, text: "" }]) : [];
  const spans = changedWords(all);
  let output = "";
  for (const { oldStart, oldLines, newStart, newLines, path, lines } of hunks) {
    output += paint("@", `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`);
    output += path ? ` ${printable(path)}\n` : "\n";
    for (const line of lines) {
      const text = line.sign + (spans.get(line)?.map(highlight).join("") ?? safe(line.text));
      output += `${line.sign === " " ? text : paint(line.sign, text)}\n`;
    }
  }
  return output;
}

function highlight({ text, changed }: Span): string {
  return changed ? `\x1b[7m${safe(text)}\x1b[27m` : safe(text);
}

/** A tab is harmless, and a file that is indented with tabs should look like itself. */
function safe(text: string): string {
  return text.includes("\t") ? text.split("\t").map(printable).join("\t") : printable(text);
}
