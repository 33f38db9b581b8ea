/** What the manual tells users to type, so that tests run the very same. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

function blocksOf(page: string, language: string): string[] {
  const blocks = readFileSync(join(ROOT, page), "utf8").matchAll(
    new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"),
  );
  return [...blocks].map(([, block]) => block);
}

/** The page's shell commands that match. There must be some. */
export function commandsOf(page: string, pattern: RegExp): string[] {
  const lines = blocksOf(page, "sh").join("").replaceAll("\\\n", "").split("\n");
  const commands = lines.filter((line) => pattern.test(line));
  if (commands.length === 0) throw new Error(`${page} has no command like ${pattern}`);
  return commands;
}

/** The YAML blocks whose first line names a file, by that name. */
export function filesOf(page: string): Record<string, string> {
  const named = blocksOf(page, "yaml").map((block) => [/^# (\S+\.yaml)\n/.exec(block)?.[1], block]);
  return Object.fromEntries(named.filter(([name]) => name));
}
