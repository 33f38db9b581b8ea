import { randomBytes } from "node:crypto";
import { DAY, systemClock } from "@spoor/core/general/clock";
import { isKind, SpoorError } from "@spoor/core/general/errors";
import { jsonOf, type KubeClient } from "@spoor/kube/client";
import { generate } from "selfsigned";

export const USES = ["fingerprint", "tokens", "tls"] as const;
export type Use = (typeof USES)[number];

/** By key, in base64. */
export type SecretData = Record<string, string | undefined>;

interface Place {
  namespace: string;
  name: string;
}

// Nothing renews it, and only the API server trusts it, for this one webhook.
const CERTIFICATE_MS = 3650 * DAY;

export async function readSecret(client: KubeClient, place: Place): Promise<SecretData | undefined> {
  try {
    return (jsonOf(await client.request({ path: pathOf(place) })) as { data?: SecretData }).data ?? {};
  } catch (error) {
    if (isKind(error, "not-found")) return undefined;
    throw error;
  }
}

/**
 * It uses an apply, because RBAC can limit an apply to one name, but not a create. The Secret is immutable, so if two
 * processes race, the second one's apply fails.
 */
export async function makeSecret(
  client: KubeClient,
  place: Place,
  use: Use,
  service: string,
): Promise<SecretData> {
  const metadata = { ...place, labels: { "app.kubernetes.io/name": "spoor" } };
  const stringData = await contentOf(use, `${service}.${place.namespace}.svc`);
  const response = await client.request({
    method: "PATCH",
    path: pathOf(place),
    query: { fieldManager: "spoor" },
    headers: { "content-type": "application/apply-patch+yaml" },
    body: JSON.stringify({ apiVersion: "v1", kind: "Secret", metadata, immutable: true, stringData }),
  });
  return (jsonOf(response) as { data: SecretData }).data;
}

export function missingSecret({ namespace, name }: Place): SpoorError {
  return new SpoorError("not-found", `there is no Secret ${namespace}/${name}`, {
    hint: "Create it, or leave it out of existingSecrets to have one made.",
  });
}

async function contentOf(use: Use, host: string): Promise<Record<string, string>> {
  const random = (): string => randomBytes(32).toString("hex");
  if (use === "fingerprint") return { key: random() };
  if (use === "tokens") return { api: random(), admission: random(), audit: random() };
  const now = systemClock.now();
  const pair = await generate([{ name: "commonName", value: "spoor" }], {
    keyType: "ec",
    algorithm: "sha256",
    notBeforeDate: new Date(now - DAY),
    notAfterDate: new Date(now + CERTIFICATE_MS),
    extensions: [
      { name: "extKeyUsage", serverAuth: true },
      { name: "subjectAltName", altNames: [{ type: 2, value: host }] },
    ],
  });
  return { "tls.crt": pair.cert, "tls.key": pair.private };
}

function pathOf({ namespace, name }: Place): string {
  return `/api/v1/namespaces/${encodeURIComponent(namespace)}/secrets/${encodeURIComponent(name)}`;
}
