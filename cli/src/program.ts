import { codeOf } from "@spoor/core/general/errors";
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { COMMANDS } from "./commands/index.ts";
import { acceptGoFlags } from "./go-flags.ts";
import { printError } from "./output.ts";
import { reportError } from "./report-error.ts";

/** Runs one command line, and gives its exit status. */
export async function runProgram(argv: string[]): Promise<number> {
  // `spoor log | head` is not a failure, and with `2>&1` neither is a note that nobody reads.
  onClosedPipe(process.stdout, () => process.exit());
  onClosedPipe(process.stderr, () => {});

  const program = new Command("spoor")
    .description("git log for a Kubernetes fleet: what changed, when, and who did it.")
    .version(manifest.version)
    .commandsGroup("Other:")
    .helpCommand("help [command]", "show a command's options and examples")
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: (text) => printError(text.trimEnd().replace(/^error:/, "spoor:")) })
    .showHelpAfterError("Add --help for the options and examples.")
    .addHelpText(
      "after",
      "\nExamples:\n  spoor demo\n  spoor up --context prod\n  spoor log deploy/web -n shop -p",
    );

  const chosen = argv[2] === "help" ? argv[3] : argv[2];
  try {
    for (const { name, group, summary, load } of COMMANDS) {
      const command = program.command(name).helpGroup(group).summary(summary);
      if (name !== chosen) continue;
      (await load()).define(command, COMMANDS);
      acceptGoFlags(command);
    }
    // Commander would answer `help lgo` with the whole list, and no suggestion.
    const isMisspelt =
      argv[2] === "help" &&
      /^(?!help$)\w/.test(chosen ?? "") &&
      !COMMANDS.some(({ name }) => name === chosen);
    await program.parseAsync(isMisspelt ? argv.toSpliced(2, 1) : argv);
    return Number(process.exitCode ?? 0);
  } catch (error) {
    // `wait` and `patch` have set kubectl's status for wrong usage.
    if (error instanceof CommanderError) return Number(process.exitCode ?? (error.exitCode === 0 ? 0 : 2));
    return reportError(error);
  }
}

function onClosedPipe(stream: NodeJS.WriteStream, react: () => void): void {
  stream.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") throw error;
    react();
  });
}
