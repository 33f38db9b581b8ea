import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
// The package's index would also load its hundreds of generated clients.
import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import type { User } from "@kubernetes/client-node/dist/config_types.js";
import { messageOf, SpoorError } from "@spoor/core/general/errors";
import { isJsonObject, type JsonObject } from "@spoor/core/general/json";
import { parse, YAMLParseError } from "yaml";

export type { KubeConfig };

const SERVICE_ACCOUNT_TOKEN = "/var/run/secrets/kubernetes.io/serviceaccount/token";

/** `KubeConfig` drops `as-groups`. */
export type KubeUser = User & { impersonateGroups?: string[] };

/**
 * Looks where kubectl does: the file given, `$KUBECONFIG`, the home folder, and the Pod's service account,
 * which is mounted under `root`. Unlike kubectl, it never guesses localhost:8080.
 */
export function loadKubeConfig(file?: string, root = ""): KubeConfig {
  if (file !== undefined) return readKubeConfig(file);
  const listed = (process.env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  const candidates = listed.length > 0 ? listed : [join(homedir(), ".kube", "config")];
  const found = candidates.filter((candidate) => existsSync(candidate));
  if (found.length > 0) return merge(found.map(readKubeConfig));
  if (process.env.KUBERNETES_SERVICE_HOST && existsSync(root + SERVICE_ACCOUNT_TOKEN)) {
    const config = new KubeConfig();
    config.loadFromCluster(root);
    config.contexts = config.contexts.map((context) => ({ ...context, name: "in-cluster" }));
    config.currentContext = "in-cluster";
    return config;
  }
  throw new SpoorError("not-found", `there is no kubeconfig at ${candidates.join(" or ")}`, {
    hint: "Name one with --kubeconfig or KUBECONFIG. To try Spoor without a cluster, run `spoor demo`.",
  });
}

/** The name of a context that exists: the one given, or the current one. */
export function contextName(config: KubeConfig, name: string | undefined = config.currentContext): string {
  if (name && config.getContextObject(name)) return name;
  const known = config.contexts.map((context) => context.name);
  const message = name ? `the kubeconfig has no context "${name}"` : "the kubeconfig has no current context";
  const choices = `${known.slice(0, 20).join(", ")}${known.length > 20 ? ", ..." : ""}`;
  throw new SpoorError("invalid", message, {
    hint:
      known.length > 0 ? `Choose one with --context: ${choices}.` : "Name another file with --kubeconfig.",
  });
}

/** A copy that holds one context, with its cluster and its user, and no cached credentials. */
export function forContext(config: KubeConfig, name?: string): KubeConfig {
  const context = config.getContextObject(contextName(config, name))!;
  const cluster = config.getCluster(context.cluster);
  // Without a user, KubeConfig would ignore the cluster's certificate authority.
  const user = context.user ? config.getUser(context.user) : { name: "" };
  if (!cluster || !user) {
    const missing = cluster ? `user "${context.user}"` : `cluster "${context.cluster}"`;
    throw new SpoorError("invalid", `context "${context.name}" names the ${missing}, which is not defined`, {
      hint: "Add it to the kubeconfig, or add the file that defines it to KUBECONFIG.",
    });
  }
  const copy = new KubeConfig();
  const contexts = [{ ...context, user: user.name }];
  copy.loadFromOptions({ clusters: [cluster], users: [user], contexts, currentContext: context.name });
  return copy;
}

/** As kubectl's `--as` and `--as-group`: a copy of one context, whose user acts as another. */
export function impersonating(
  config: KubeConfig,
  context: string,
  as: string,
  groups?: string[],
): KubeConfig {
  const copy = forContext(config, context);
  copy.users = copy.users.map((user): KubeUser => ({
    ...user,
    impersonateUser: as,
    impersonateGroups: groups,
  }));
  return copy;
}

/** The first file to define a name wins, as in kubectl. `KubeConfig.mergeConfig` throws instead. */
function merge(configs: KubeConfig[]): KubeConfig {
  const firstOfEach = <T extends { name: string }>(entries: T[]): T[] =>
    entries.filter((entry, index) => entries.findIndex(({ name }) => name === entry.name) === index);
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: firstOfEach(configs.flatMap((config) => config.clusters)),
    users: firstOfEach(configs.flatMap((config) => config.users)),
    contexts: firstOfEach(configs.flatMap((config) => config.contexts)),
    currentContext: configs.find((config) => config.currentContext)?.currentContext ?? "",
  });
  return merged;
}

function readKubeConfig(file: string): KubeConfig {
  try {
    const document: unknown =
      parse(legacyHookDecode(readFileSync(file), "utf-8"), { logLevel: "error", merge: true }) ?? {};
    if (!isJsonObject(document)) throw new Error("it is not a YAML mapping");
    const folder = dirname(resolve(file));
    const config = new KubeConfig();
    config.loadFromString(JSON.stringify(document));
    config.makePathsAbsolute(folder);
    const written = document.users as { user?: JsonObject }[];
    config.users = config.users.map((user, index) => completeUser(user, written[index]?.user ?? {}, folder));
    return config;
  } catch (error) {
    // The parser's own message quotes the line, which may hold a token.
    const reason =
      error instanceof YAMLParseError
        ? `line ${error.linePos?.[0].line} is not valid YAML (${error.code})`
        : messageOf(error);
    throw new SpoorError("invalid", `cannot read the kubeconfig ${file}: ${reason}`, {
      hint: "Check it with `kubectl config view`, or name another file with --kubeconfig.",
    });
  }
}

/** Adds what kubectl reads and `KubeConfig` does not. */
function completeUser(user: User, written: JsonObject, folder: string): KubeUser {
  const { tokenFile, exec, "as-groups": groups } = written;
  return {
    ...user,
    ...(typeof tokenFile === "string" && {
      token: undefined,
      authProvider: { name: "tokenFile", config: { tokenFile: resolve(folder, tokenFile) } },
    }),
    ...(isJsonObject(exec) &&
      typeof exec.command === "string" &&
      /[\\/]/.test(exec.command) && { exec: { ...exec, command: resolve(folder, exec.command) } }),
    ...(Array.isArray(groups) && { impersonateGroups: groups as string[] }),
  };
}
