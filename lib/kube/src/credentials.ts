import type { Agent } from "node:http";
import type { RequestOptions } from "node:https";
import { isDeepStrictEqual } from "node:util";
import type { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { Cluster } from "@kubernetes/client-node/dist/config_types.js";
import { type Clock, MINUTE, SECOND } from "@spoor/core/clock";
import { codeOf, messageOf, SpoorError } from "@spoor/core/errors";
import { getProxyForUrl } from "proxy-from-env";
import { forContext, type KubeUser } from "./kubeconfig.ts";

/** As often as client-go reads a token file. A plugin runs again only if its token is not known to be valid. */
const REFRESH_MS = MINUTE;
/** When every watch fails at once, the plugin must not run for each of them. */
const MIN_AGE_MS = 2 * SECOND;
/** Long enough to log in through a browser. */
const PLUGIN_TIMEOUT_MS = 2 * MINUTE;

export interface Access extends RequestOptions {
  agent: Agent;
  headers: Record<string, string | string[]>;
}

export interface Credentials {
  /** Headers, TLS settings and a pool of connections. */
  get(): Promise<Access>;
  /** Replaces credentials that the server refused. */
  renew(refused: Access): Promise<Access>;
}

/** `config` holds one context. `KubeConfig` alone would run a plugin, and connect anew, for every request. */
export function createCredentials(config: KubeConfig, clock: Clock): Credentials {
  let source = prepare(config);
  let latest: Access | undefined;
  let pending: Promise<Access> | undefined;
  let expires = 0;
  let renewedAt = -Infinity;

  function refresh(): Promise<Access> {
    expires = Infinity;
    pending = resolveAccess(source, clock).then(
      (access) => {
        const sameTls = (["ca", "cert", "key"] as const).every((field) =>
          isDeepStrictEqual(access[field], latest?.[field]),
        );
        if (latest && sameTls) access.agent = latest.agent;
        expires = clock.now() + REFRESH_MS;
        return (latest = access);
      },
      (error: unknown) => {
        expires = clock.now() + MIN_AGE_MS;
        throw error;
      },
    );
    return pending;
  }

  const get = (): Promise<Access> => (pending && clock.now() < expires ? pending : refresh());
  return {
    get,
    renew(refused) {
      if (refused !== latest || expires === Infinity || clock.now() - renewedAt < MIN_AGE_MS) return get();
      renewedAt = clock.now();
      source = prepare(config);
      return refresh();
    },
  };
}

/** A copy without cached tokens, which treats proxies, plain HTTP and plugins as kubectl does. */
function prepare(config: KubeConfig): KubeConfig {
  const copy = forContext(config);
  const cluster = copy.getCurrentCluster()!;
  const user = copy.getCurrentUser()!;
  const { protocol, hostname } = new URL(cluster.server);
  const isLoopback = /^(localhost|127\.[\d.]+|\[::1\])$/.test(hostname);
  const proxyUrl = cluster.proxyUrl || (isLoopback ? undefined : getProxyForUrl(cluster.server));
  copy.clusters = [{ ...cluster, proxyUrl, skipTLSVerify: cluster.skipTLSVerify || protocol === "http:" }];
  // Credentials never travel in clear text.
  if (protocol === "http:") copy.users = [{ name: user.name }];
  else if (user.exec) copy.users = [{ ...user, exec: withExecInfo(user.exec as Plugin, cluster) }];
  return copy;
}

interface Plugin {
  command: string;
  apiVersion?: string;
  env?: { name: string; value: string }[] | null;
  provideClusterInfo?: boolean;
  installHint?: string;
}

function withExecInfo(plugin: Plugin, { server, caData }: Cluster): Plugin {
  const cluster = plugin.provideClusterInfo ? { server, "certificate-authority-data": caData } : undefined;
  const info = {
    kind: "ExecCredential",
    apiVersion: plugin.apiVersion,
    spec: { interactive: false, cluster },
  };
  const variable = { name: "KUBERNETES_EXEC_INFO", value: JSON.stringify(info) };
  return { ...plugin, env: [...(plugin.env ?? []), variable] };
}

async function resolveAccess(config: KubeConfig, clock: Clock): Promise<Access> {
  const user: KubeUser = config.getCurrentUser()!;
  const access = { headers: {} } as Access;
  const done = new AbortController();
  const timeout = clock.sleep(PLUGIN_TIMEOUT_MS, done.signal).then(() => {
    throw new Error("it did not answer in time");
  });
  try {
    await Promise.race([config.applyToHTTPSOptions(access), timeout]);
  } catch (error) {
    throw credentialsError(user, error);
  } finally {
    done.abort();
  }
  const { headers } = access;
  // A token file often ends with a newline, which is not allowed in a header.
  if (typeof headers.Authorization === "string") headers.Authorization = headers.Authorization.trim();
  if (user.impersonateGroups) headers["Impersonate-Group"] = user.impersonateGroups;
  Object.assign(access.agent, { keepAlive: true, maxFreeSockets: 4 });
  return access;
}

function credentialsError(user: KubeUser, error: unknown): SpoorError {
  const plugin = user.exec as Plugin | undefined;
  // These two messages may quote the plugin's output, and so a token.
  const isGarbled = error instanceof SyntaxError || error instanceof TypeError;
  const reason = isGarbled ? "its answer is not a credential" : messageOf(error).trim().slice(0, 500);
  if (!plugin) {
    return new SpoorError("denied", `cannot load the credentials of user "${user.name}": ${reason}`, {
      hint: "Check the files that the kubeconfig names.",
    });
  }
  return new SpoorError("denied", `the credential plugin ${plugin.command} failed: ${reason}`, {
    hint:
      codeOf(error) === "ENOENT"
        ? (plugin.installHint ?? "Install it, or put it on PATH.")
        : "Log in again, and check that `kubectl get --raw /api` works.",
  });
}
