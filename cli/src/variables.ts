import type { Option } from "commander";

/**
 * Removes the variables that must not set their options: one that is empty, one that says "off", and one whose switch
 * was turned off on the command line. Commander takes any value of a switch's variable for "on", so without this,
 * `SPOOR_INSECURE_NO_AUTH=false` would open the server to everyone.
 */
export function dropVariables(options: readonly Option[], switchedOff: ReadonlySet<Option>): void {
  for (const option of options) {
    if (!option.envVar) continue;
    const unset = option.isBoolean() ? /^(|0|false|no|off)$/i : /^$/;
    if (switchedOff.has(option) || unset.test(process.env[option.envVar] ?? ""))
      delete process.env[option.envVar];
  }
}
