import { Command } from "commander";
import { afterEach, expect, it, vi } from "vitest";
import { acceptGoFlags } from "./go-flags.ts";
import { serverOption } from "./options.ts";

afterEach(() => void vi.unstubAllEnvs());

it.each([
  [{ SPOOR_OPEN: "true", SPOOR_NAME: "off" }, [], { open: true, name: "off" }],
  [{ SPOOR_OPEN: "false", SPOOR_NAME: "" }, [], {}],
  [{ SPOOR_OPEN: "false\r\n" }, [], {}],
  [{ SPOOR_OPEN: "F" }, [], {}],
  [{ SPOOR_OPEN: "true" }, ["--open=false"], {}],
  [{ SPOOR_OPEN: "off" }, ["--open"], { open: true }],
])("reads %j with %j as %j", (variables, args, expected) => {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  const command = new Command()
    .addOption(serverOption("--open", ""))
    .addOption(serverOption("--name <name>", ""));
  acceptGoFlags(command);
  expect(command.parse(args, { from: "user" }).opts()).toEqual(expected);
});
