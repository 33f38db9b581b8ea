/** Starts Spoor's watchers and its peers on one cluster. Every address is on loopback. */
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { freePort } from "@spoor/e2e/servers/ports";
import { BINARY } from "./usage.ts";

export interface Contender {
  name: string;
  pid: number;
  /** Where it keeps its history, if it keeps any. */
  data: string;
  /** How many diffs it has printed. */
  diffs(): number;
  /** Throws if it has ended. */
  check(): void;
  stop(): Promise<void>;
}

export interface Server extends Contender {
  url: string;
  isReady(): Promise<boolean>;
}

export interface Contenders {
  all: Contender[];
  spoor(args: string[]): Promise<Contender>;
  serve(args: string[]): Promise<Server>;
  /** Starts those that are on PATH. kubewatch sends its events to `webhook`. */
  peers(webhook: string): Promise<Record<"stalk" | "loog" | "sloop" | "kubewatch", Contender | undefined>>;
}

export function createContenders(folder: string, kubeconfig: string): Contenders {
  const all: Contender[] = [];

  async function start(name: string, [program, ...args]: string[], env = {}): Promise<Contender> {
    const home = join(folder, String(all.length));
    await mkdir(join(home, "data"), { recursive: true });
    const child = spawn(program!, args, {
      cwd: home,
      env: { PATH: process.env.PATH, HOME: home, KUBECONFIG: kubeconfig, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    const closed = once(child, "close");
    let diffs = 0;
    let errors = "";
    createInterface({ input: child.stdout }).on("line", (line) => (diffs += Number(line.includes("+++ "))));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (errors = (errors + text).slice(-2000)));
    const contender: Contender = {
      name,
      pid: child.pid!,
      data: join(home, "data"),
      diffs: () => diffs,
      check() {
        if (child.exitCode !== null || child.signalCode) throw new Error(`${name} has ended:\n${errors}`);
      },
      async stop() {
        child.kill("SIGKILL");
        await closed;
      },
    };
    all.push(contender);
    return contender;
  }

  const spoor = (args: string[]): Promise<Contender> =>
    start(`spoor ${args[0]}`, [process.execPath, BINARY, ...args]);
  const peer = async (command: string[], env?: object): Promise<Contender | undefined> =>
    spawnSync("which", [command[0]!]).status === 0 ? start(command[0]!, command, env) : undefined;

  return {
    all,
    spoor,
    async serve(args) {
      const address = `127.0.0.1:${await freePort()}`;
      const contender = await spoor([...args, "--listen", address]);
      const isReady = (): Promise<boolean> =>
        fetch(`http://${address}/readyz`).then(
          ({ ok }) => ok,
          () => false,
        );
      return { ...contender, url: `http://${address}`, isReady };
    },
    async peers(webhook) {
      const config = { handler: { cloudevent: { url: webhook } }, resource: { pod: true } };
      await writeFile(join(folder, ".kubewatch.yaml"), JSON.stringify(config));
      return {
        stalk: await peer(["stalk", "--kubeconfig", kubeconfig, "pods"]),
        loog: await peer(["loog", "-H", "-o", "data/history", "--kubeconfig", kubeconfig, "v1/pods"]),
        sloop: await peer([
          "sloop",
          "--bind-address=127.0.0.1",
          `--port=${await freePort()}`,
          "--store-root=data",
        ]),
        kubewatch: await peer(["kubewatch"], {
          KW_CONFIG: folder,
          LISTEN_ADDRESS: `127.0.0.1:${await freePort()}`,
        }),
      };
    },
  };
}
