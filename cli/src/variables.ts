import type { Option } from "commander";

/** It is tested after trimming, because a variable that comes from a file often ends in a line break. */
const OFF = /^(|0|f|false|n|no|off)$/i;

/**
 * Removes the variables that must not set their options: one that is empty, one that says "off", and one whose switch
 * was turned off on the command line. Commander takes any value of a switch's variable for "on", so without this,
 * `SPOOR_INSECURE_NO_AUTH=false` would open the server to everyone.
 */
export function dropVariables(options: readonly Option[], switchedOff: ReadonlySet<Option>): void {
  for (const option of options) {
    if (!option.envVar) continue;
    const value = process.env[option.envVar] ?? "";
    if (switchedOff.has(option) || value === "" || (option.isBoolean() && OFF.test(value.trim())))
      delete process.env[option.envVar];
  }
}
