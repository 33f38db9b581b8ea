import { SECOND } from "@spoor/core/general/clock";
import { isJsonObject } from "@spoor/core/general/json";
import { type Resource, typeOf } from "@spoor/core/objects/resource";
import { malformedAnswer } from "./api-error.ts";
import { jsonOf, type KubeClient } from "./client.ts";
import type { Discovery } from "./cluster-api.ts";

const AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json";
/** This is a run's first request, so it decides how soon a wrong address is reported. */
const TIMEOUT_MS = 15 * SECOND;
/** Any other answer would read as a cluster without types. */
const ROOT_KINDS = new Set<unknown>(["APIGroupDiscoveryList", "APIVersions", "APIGroupList"]);

interface Names {
  verbs?: string[] | null;
  shortNames?: string[];
  categories?: string[];
}

interface AggregatedGroup {
  metadata?: { name?: string };
  /** The preferred one first. */
  versions?: {
    version: string;
    freshness?: string;
    resources?: (Names & {
      resource: string;
      singularResource?: string;
      scope: string;
      responseKind?: { kind: string };
    })[];
  }[];
}

/** `/api` or `/apis` before Kubernetes 1.30. */
interface LegacyRoot {
  versions?: string[];
  groups?: { name: string; versions: { version: string }[]; preferredVersion?: { version: string } }[];
}

interface LegacyVersion {
  resources?: (Names & { name: string; singularName?: string; namespaced: boolean; kind: string })[];
}

/** One version of a group. Without `resources`, it is stale. */
interface GroupVersion {
  group: string;
  resources?: Resource[];
}

/** Gives a function that reads discovery, at the cost of two empty answers while nothing has changed. */
export function createDiscoverer(client: KubeClient): (signal?: AbortSignal) => Promise<Discovery> {
  const cache = new Map<string, { etag: string; versions: GroupVersion[] }>();

  async function readRoot(path: string, signal?: AbortSignal): Promise<GroupVersion[]> {
    const cached = cache.get(path);
    const headers = { accept: AGGREGATED, ...(cached && { "if-none-match": cached.etag }) };
    const response = await client.request({ path, headers, signal, timeoutMs: TIMEOUT_MS });
    if (cached && response.status === 304) return cached.versions;
    const root = jsonOf(response);
    if (!isJsonObject(root) || !ROOT_KINDS.has(root.kind)) throw malformedAnswer("discovery document");
    if (root.kind !== "APIGroupDiscoveryList") return readLegacy(client, root, signal);
    const versions = ((root.items ?? []) as AggregatedGroup[]).flatMap(versionsOf);
    if (response.headers.etag) cache.set(path, { etag: response.headers.etag, versions });
    return versions;
  }

  return async (signal) => {
    const versions = [...(await readRoot("/api", signal)), ...(await readRoot("/apis", signal))];
    const types = new Map<string, Resource>();
    for (const resource of versions.flatMap((version) => version.resources ?? [])) {
      if (!types.has(typeOf(resource))) types.set(typeOf(resource), resource);
    }
    // The same objects as the core group's Events, under other field names.
    if (types.has("events")) types.delete("events.events.k8s.io");
    const stale = versions.filter((version) => !version.resources).map((version) => version.group);
    return { resources: [...types.values()], staleGroups: [...new Set(stale)] };
  };
}

function versionsOf({ metadata, versions = [] }: AggregatedGroup): GroupVersion[] {
  const group = metadata?.name ?? "";
  return versions.map(({ version, freshness, resources = [] }) => {
    if (freshness === "Stale") return { group };
    return {
      group,
      resources: resources.filter(isWatchable).map((entry) =>
        toResource(entry, {
          group,
          version,
          plural: entry.resource,
          singular: entry.singularResource ?? "",
          kind: entry.responseKind?.kind ?? "",
          namespaced: entry.scope === "Namespaced",
        }),
      ),
    };
  });
}

async function readLegacy(
  client: KubeClient,
  root: LegacyRoot,
  signal?: AbortSignal,
): Promise<GroupVersion[]> {
  async function readVersion(group: string, version: string): Promise<GroupVersion> {
    const path = group ? `/apis/${group}/${version}` : `/api/${version}`;
    try {
      const list = jsonOf(await client.request({ path, signal, timeoutMs: TIMEOUT_MS })) as LegacyVersion;
      const entries = (list.resources ?? []).filter(
        (entry) => isWatchable(entry) && !entry.name.includes("/"),
      );
      const resources = entries.map((entry) => {
        const { name: plural, singularName: singular = "", kind, namespaced } = entry;
        return toResource(entry, { group, version, plural, singular, kind, namespaced });
      });
      return { group, resources };
    } catch {
      return { group };
    }
  }

  const core = (root.versions ?? []).map((version) => readVersion("", version));
  const named = (root.groups ?? []).flatMap(({ name, versions, preferredVersion }) => {
    const ordered = [...(preferredVersion ? [preferredVersion] : []), ...versions].map(
      ({ version }) => version,
    );
    return [...new Set(ordered)].map((version) => readVersion(name, version));
  });
  return Promise.all([...core, ...named]);
}

function isWatchable({ verbs }: Names): boolean {
  return Boolean(verbs?.includes("list") && verbs.includes("watch"));
}

function toResource(names: Names, identity: Omit<Resource, "shortNames" | "categories">): Resource {
  const singular = identity.singular || identity.kind.toLowerCase();
  return { ...identity, singular, shortNames: names.shortNames ?? [], categories: names.categories ?? [] };
}
