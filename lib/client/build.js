import { execFileSync } from "node:child_process";
import { rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { rollup } from "rollup";
import { dts } from "rollup-plugin-dts";
import { bundle } from "../../scripts/bundle.js";

await rm("dist", { recursive: true, force: true });

// One ES module without top-level await, which Node 20.19 can also `require`.
bundle("src/index.ts", { outdir: "dist" });

// The repository's own compiler writes the declarations. The older one here only lends its parser to the bundler.
const parts = resolve("dist/parts");
execFileSync(process.execPath, ["../../node_modules/typescript/bin/tsc", "-p", "tsconfig.types.json"], {
  stdio: "inherit",
});

function declarationOf(id, importer) {
  const [, workspace, file] = /^@spoor\/(\w+)\/(.+)/.exec(id) ?? [];
  if (workspace) return resolve(parts, workspace === "api" ? "" : "lib", workspace, "src", `${file}.d.ts`);
  return id.startsWith(".") ? resolve(dirname(importer), id.replace(/\.ts$/, ".d.ts")) : false;
}

// One file that imports nothing, since a user has none of the workspaces, or their libraries.
const types = await rollup({
  input: resolve(parts, "lib/client/src/index.d.ts"),
  treeshake: { moduleSideEffects: false },
  plugins: [
    { name: "workspaces", resolveId: (id, importer) => (importer ? declarationOf(id, importer) : id) },
    dts(),
  ],
  onwarn(warning, report) {
    if (!["UNUSED_EXTERNAL_IMPORT", "CIRCULAR_DEPENDENCY"].includes(warning.code)) report(warning);
  },
});
const [{ imports }] = (await types.write({ file: "dist/index.d.ts" })).output;
if (imports.length > 0) throw new Error(`the public types depend on ${imports.join(", ")}`);
await rm(parts, { recursive: true });
