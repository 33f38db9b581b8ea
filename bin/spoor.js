#!/usr/bin/env node
const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`spoor: Node ${process.versions.node} is too old. Install Node 20.19 or later.`);
  process.exit(1);
}
void import("../cli/dist/main.js");
