// Builds the binary after `npm ci`, and when the package is installed from a git URL.
import { execSync } from "node:child_process";
import { existsSync, realpathSync, unlinkSync } from "node:fs";

const { env } = process;
const run = (command) =>
  execSync(command, { stdio: "inherit", env: { ...env, TURBO_TELEMETRY_DISABLED: "1" } });

// A global install from git skips the development dependencies.
if (!existsSync("node_modules/turbo")) run("npm ci --global=false --prefix . --include=dev --ignore-scripts");
run("npm run build");

// It then links the package to a clone that it is about to delete, so install a real copy instead.
const installed = `${env.npm_config_global_prefix}/lib/node_modules/${env.npm_package_name}`;
const isTemporaryClone = env.npm_config_global && env._PACOTE_NO_PREPARE_;
if (isTemporaryClone && existsSync(installed) && realpathSync(installed) === process.cwd()) {
  unlinkSync(installed);
  run("npm install --global --install-links --ignore-scripts .");
}
