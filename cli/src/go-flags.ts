import type { Command, Option } from "commander";
import { dropVariables } from "./variables.ts";

/**
 * Lets a command take flags as Go programs do, so that a line written for kubectl or stalk means the same:
 * `-o=json`, `--all=true`, and an optional value only after `=`, so that `--dry-run deploy` keeps its kind.
 */
export function acceptGoFlags(command: Command): void {
  const parseOptions = command.parseOptions.bind(command);
  command.parseOptions = (args) => {
    const switchedOff = new Set<Option>();
    const translated = translate(args, command.options, switchedOff);
    dropVariables(command.options, switchedOff);
    return parseOptions(translated);
  };
  command.commands.forEach(acceptGoFlags);
}

function translate(args: readonly string[], options: readonly Option[], switchedOff: Set<Option>): string[] {
  const result: string[] = [];
  for (let i = 0; i < args.length; i++) {
    const arg = args[i]!;
    if (arg === "--") return [...result, ...args.slice(i)];
    const [, flag, value] = /^(--[\w-]+|-\w)(?:=(.*))?$/s.exec(arg) ?? [];
    const option = flag && options.find(({ long, short }) => flag === long || flag === short);
    if (!option) result.push(arg);
    else if (option.required) result.push(flag, ...(value === undefined ? args.slice(++i, i + 1) : [value]));
    else if (option.optional) result.push(`${option.long}=${value ?? String(option.presetArg)}`);
    else if (value === undefined || isTrue(value)) result.push(flag);
    else if (!isFalse(value)) result.push(arg);
    else switchedOff.add(option);
  }
  return result;
}

export function isTrue(value: string): boolean {
  return /^(1|t|true)$/i.test(value);
}

export function isFalse(value: string): boolean {
  return /^(0|f|false)$/i.test(value);
}
