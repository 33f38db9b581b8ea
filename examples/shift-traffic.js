// Waits until the canary's Pods are Ready, and then shifts traffic to them.
//
//   node shift-traffic.js virtual-service.yaml app=checkout,track=canary
import { readFile } from "node:fs/promises";
import { connect, SpoorError } from "spoor";
import { parse } from "yaml";

const [file, labels] = process.argv.slice(2);
if (!file || !labels) {
  console.error("Usage: node shift-traffic.js VIRTUAL_SERVICE.yaml POD_SELECTOR");
  process.exit(2);
}

try {
  const manifest = parse(await readFile(file, "utf8"));
  const { namespace } = manifest.metadata;
  const cluster = connect();

  const pods = await cluster.wait({ kind: "pod", namespace, labels, for: "condition=Ready", timeout: "2m" });
  console.log(`Ready: ${pods.map((pod) => pod.metadata.name).join(", ")}`);

  const { fields, warnings } = await cluster.patch({ manifest });
  for (const { path, before, after } of fields) console.log(`${path}:`, before, "->", after);
  for (const warning of warnings) console.warn(warning);
} catch (error) {
  if (!(error instanceof SpoorError)) throw error;
  console.error(error.message, error.hint ?? "");
  process.exitCode = 1;
}
