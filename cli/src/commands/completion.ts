import { SpoorError } from "@spoor/core/general/errors";
import { BUILT_IN_RESOURCES } from "@spoor/core/objects/kinds";
import { Argument, Command, Option } from "commander";
import type { CommandEntry } from "../command-entry.ts";
import { withExamples } from "../options.ts";
import { print } from "../output.ts";

// Each script passes the words before the cursor to `spoor completion --words`, so none can go out of date.
const SCRIPTS: Record<string, string> = {
  bash: `_spoor() {
  local IFS=$'\\n'
  COMPREPLY=($(compgen -W "$(spoor completion --words -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null)" -- "\${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _spoor spoor
`,
  zsh: `#compdef spoor
_spoor() {
  local -a choices
  choices=(\${(f)"$(spoor completion --words -- "\${(@)words[2,CURRENT-1]}" 2>/dev/null)"})
  compadd -a choices || _files
}
if [ "$funcstack[1]" = _spoor ]; then _spoor "$@"; else compdef _spoor spoor; fi
`,
  fish: `complete -c spoor -a '(spoor completion --words -- (commandline -opc)[2..] 2>/dev/null)'
`,
};

export function define(command: Command, commands: readonly CommandEntry[]): void {
  command
    .description("Prints a script that completes commands, flags and kinds.")
    .addArgument(new Argument("[shell...]", "bash, zsh or fish"))
    .usage("bash|zsh|fish")
    .addOption(new Option("--words").hideHelp());
  withExamples(
    command,
    "source <(spoor completion bash)",
    'spoor completion zsh > "${fpath[1]}/_spoor"',
    "spoor completion fish > ~/.config/fish/completions/spoor.fish",
  );
  command.action(async (words: string[], options: { words?: boolean }) => {
    if (options.words)
      return print((await choicesAfter(words, commands)).map((choice) => `${choice}\n`).join(""));
    if (words.length === 1 && Object.hasOwn(SCRIPTS, words[0]!)) return print(SCRIPTS[words[0]!]!);
    throw new SpoorError("invalid", "name one shell", { hint: "Give bash, zsh or fish." });
  });
}

async function choicesAfter(words: string[], commands: readonly CommandEntry[]): Promise<string[]> {
  const [name, ...rest] = words;
  if (name === undefined || name === "help") return commands.map((entry) => entry.name);
  if (name === "completion") return Object.keys(SCRIPTS);
  const parent = new Command(name);
  (await commands.find((entry) => entry.name === name)?.load())?.define(parent, commands);
  const command = parent.commands.find((sub) => sub.name() === rest[0]) ?? parent;
  const options = command.options.filter(({ hidden }) => !hidden);
  const kinds = BUILT_IN_RESOURCES.map(({ plural }) => plural);
  const pending = options.find(
    ({ long, short, required }) => required && rest.length > 0 && [long, short].includes(rest.at(-1)),
  );
  if (pending) return pending.argChoices ?? (pending.long === "--kind" ? kinds : []);
  const takesKind = /kind|resource/i.test(command.registeredArguments[0]?.name() ?? "");
  return [
    ...(takesKind ? kinds : []),
    ...command.commands.map((sub) => sub.name()),
    ...options.flatMap(({ long }) => long ?? []),
    "--help",
  ];
}
