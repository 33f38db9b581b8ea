import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { COMMANDS } from "./commands/index.ts";
import { reportError } from "./report-error.ts";

/** Runs one command line, and gives its exit status. */
export async function runProgram(argv: string[]): Promise<number> {
  // `spoor log | head` is not a failure.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
    process.exit(0);
  });

  const program = new Command("spoor")
    .description("git log for a Kubernetes fleet: what changed, when, and who did it.")
    .version(manifest.version)
    .commandsGroup("Other:")
    .helpCommand("help [command]", "show a command's options and examples")
    .enablePositionalOptions()
    .exitOverride()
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
      dropUnsetVariables(command);
    }
    await program.parseAsync(argv);
    return Number(process.exitCode ?? 0);
  } catch (error) {
    // `wait` and `patch` have set kubectl's status for wrong usage.
    if (error instanceof CommanderError) return Number(process.exitCode ?? (error.exitCode === 0 ? 0 : 2));
    return reportError(error);
  }
}

/** Commander takes any value of a switch's variable for "on", which for `SPOOR_INSECURE_NO_AUTH=false` is dire. */
function dropUnsetVariables({ options }: Command): void {
  for (const option of options) {
    const unset = option.isBoolean() ? /^(|0|false|no|off)$/i : /^$/;
    if (option.envVar && unset.test(process.env[option.envVar] ?? "")) delete process.env[option.envVar];
  }
}
