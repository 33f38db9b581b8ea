import { once } from "node:events";
import { cp, mkdtemp, readFile, rm } from "node:fs/promises";
import https from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text as readText } from "node:stream/consumers";
import { type Child, runProgram, startChild } from "./child.ts";
import { type AuditLevel, type User, writeClusterFiles } from "./kubernetes-files.ts";
import { freePort } from "./ports.ts";
import { findProgram } from "./programs.ts";

export interface ClusterOptions {
  /** Also run kube-controller-manager, with one identity for each controller. */
  controllers?: boolean;
  /** What `auditLog` holds about writes. By default, nothing. */
  auditLevel?: AuditLevel;
  /** More flags for the API server. */
  flags?: string[];
}

export interface RequestOptions {
  /** A string is sent as it is. */
  body?: unknown;
  /** By default JSON, and for PATCH a merge patch. */
  contentType?: string;
  as?: User;
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** A real control plane on loopback, without a kubelet or a scheduler. */
export async function startCluster({ controllers, auditLevel = "None", flags = [] }: ClusterOptions = {}) {
  const kubectlProgram = await findProgram("kubectl");
  const folder = await mkdtemp(join(tmpdir(), "spoor-cluster-"));
  const file = (name: string) => join(folder, name);
  const port = await freePort();
  const server = `https://127.0.0.1:${port}`;
  const etcdUrl = `http://127.0.0.1:${await freePort()}`;
  const tokens = await writeClusterFiles(folder, server, auditLevel);
  const agent = new https.Agent({ keepAlive: true, ca: await readFile(file("tls.crt")) });
  const children: Child[] = [];
  const etcdArgs = etcdFlags(etcdUrl, `http://127.0.0.1:${await freePort()}`);
  let etcd: Child;
  let apiServer: Child;

  /** Far quicker than kubectl. Gives the parsed reply, and rejects unless it is a success. */
  async function request(method: string, path: string, options: RequestOptions = {}): Promise<any> {
    const { body, as = "admin" } = options;
    const type = options.contentType ?? `application/${method === "PATCH" ? "merge-patch+json" : "json"}`;
    const headers = { authorization: `Bearer ${tokens[as]}`, "content-type": type, "user-agent": "e2e" };
    const sent = https.request(server + path, {
      method,
      agent,
      headers,
      signal: AbortSignal.timeout(60_000),
    });
    const payload = typeof body === "string" ? body : JSON.stringify(body);
    if (payload) sent.setHeader("content-length", Buffer.byteLength(payload));
    const [response] = await once(sent.end(payload), "response");
    const text = await readText(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${path}: ${response.statusCode} ${text}`);
    return response.headers["content-type"]?.includes("json") ? JSON.parse(text) : text;
  }

  async function start(program: string, args: string[], readyPaths: string[] = []) {
    const child = startChild(await findProgram(program), args, { cwd: folder });
    children.push(child);
    for (const path of readyPaths) await child.waitUntil(() => request("GET", path).then(() => true));
    return child;
  }

  async function startApiServer() {
    const args = [...API_SERVER_FLAGS, `--etcd-servers=${etcdUrl}`, `--secure-port=${port}`, ...flags];
    apiServer = await start("kube-apiserver", args, ["/readyz", "/api/v1/namespaces/default"]);
  }

  async function stop() {
    agent.destroy();
    await Promise.all(children.map((child) => child.stop("SIGKILL")));
    await rm(folder, { recursive: true, force: true });
  }

  try {
    etcd = await start("etcd", etcdArgs);
    await startApiServer();
    if (controllers) {
      const ready = "/api/v1/namespaces/default/serviceaccounts/default";
      await start("kube-controller-manager", CONTROLLER_FLAGS, [ready]);
    }
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    server,
    /** Removed by `stop`. Tests may keep their own files in it. */
    folder,
    /** Has a context for each user, named after the user. The current one is `admin`. */
    kubeconfig: file("kubeconfig"),
    caFile: file("tls.crt"),
    auditLog: file("audit.log"),
    tokens,
    request,
    /** Gives stdout. Rejects with stderr. */
    kubectl(args: string[], { as = "admin", input }: { as?: User; input?: string } = {}) {
      const connection = ["--kubeconfig", file("kubeconfig"), "--cache-dir", file("cache"), "--context", as];
      return runProgram(kubectlProgram, [...connection, ...args], { input });
    },
    /** The data stays, but a watch from an earlier version gets 410. */
    async restartApiServer(whileDown?: () => Promise<unknown>) {
      await apiServer.stop("SIGKILL");
      await whileDown?.();
      await startApiServer();
    },
    /** Copies etcd's data. Gives a function that puts the cluster back to it, versions and all. */
    async backUp() {
      const copy = await mkdtemp(file("backup-"));
      etcd.signal("SIGSTOP");
      await cp(file("etcd"), copy, { recursive: true }).finally(() => etcd.signal("SIGCONT"));
      return async function restore() {
        await Promise.all([apiServer.stop("SIGKILL"), etcd.stop("SIGKILL")]);
        await rm(file("etcd"), { recursive: true });
        await cp(copy, file("etcd"), { recursive: true });
        etcd = await start("etcd", etcdArgs);
        await startApiServer();
      };
    },
    stop,
  };
}

function etcdFlags(client: string, peer: string): string[] {
  return [
    "--data-dir=etcd",
    "--unsafe-no-fsync",
    `--listen-client-urls=${client}`,
    `--advertise-client-urls=${client}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    // Without it, idle types get no bookmarks.
    "--experimental-watch-progress-notify-interval=5s",
  ];
}

const API_SERVER_FLAGS = [
  "--bind-address=127.0.0.1",
  "--advertise-address=127.0.0.1",
  "--endpoint-reconciler-type=none",
  "--tls-cert-file=tls.crt",
  "--tls-private-key-file=tls.key",
  "--token-auth-file=tokens.csv",
  "--authorization-mode=RBAC",
  "--service-cluster-ip-range=10.96.0.0/16",
  "--service-account-issuer=https://kubernetes.default.svc",
  "--service-account-key-file=tls.key",
  "--service-account-signing-key-file=tls.key",
  "--disable-admission-plugins=ServiceAccount",
  "--audit-policy-file=audit-policy.json",
  "--audit-log-path=audit.log",
  // With etcd 3.4, this feature makes watches without a version fail.
  "--feature-gates=WatchList=false",
];

const CONTROLLER_FLAGS = [
  "--kubeconfig=kubeconfig.kcm",
  "--secure-port=0",
  "--bind-address=127.0.0.1",
  "--leader-elect=false",
  "--use-service-account-credentials",
  "--root-ca-file=tls.crt",
  "--flex-volume-plugin-dir=flex",
  // With no kubelet, it would mark every Node dead.
  "--controllers=*,-node-lifecycle-controller",
];
