import { once } from "node:events";
import { connect } from "node:net";
import { expect, it } from "vitest";
import { startChild } from "./child.ts";
import { freePort } from "./ports.ts";

it("ends a child when the process that started it is killed", async () => {
  const port = await freePort();
  const server = `net.createServer().listen(${port}, "127.0.0.1", () => console.log("up"))`;
  const script = `
    import { startChild } from ${JSON.stringify(new URL("child.ts", import.meta.url).href)};
    const child = startChild(process.execPath, ["-e", ${JSON.stringify(server)}]);
    await child.waitUntil(() => child.output().includes("up"));
    console.log("started");`;
  const parent = startChild(process.execPath, ["--import=tsx", "--input-type=module", "-e", script]);
  await parent.waitUntil(() => parent.output().includes("started"));
  const socket = connect(port, "127.0.0.1").resume();
  await once(socket, "connect");
  socket.on("error", () => {});

  await parent.stop("SIGKILL");

  await expect.poll(() => socket.closed).toBe(true);
});

it("says why a child did not start", async () => {
  const child = startChild(process.execPath, ["-e", "console.error('bad flag')"]);
  await expect(child.waitUntil(() => false)).rejects.toThrow(/exited:\nbad flag/);
});
