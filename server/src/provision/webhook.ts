import { SpoorError } from "@spoor/core/general/errors";
import type { KubeClient } from "@spoor/kube/client";
import type { SecretData } from "./secrets.ts";

/** Adds the two fields that a chart cannot render, because they come from Secrets. */
export async function connectWebhook(
  client: KubeClient,
  name: string,
  { tokens, tls }: { tokens?: SecretData; tls?: SecretData },
): Promise<void> {
  const token = Buffer.from(tokens?.admission ?? "", "base64")
    .toString()
    .trim();
  // The API server takes only such words in a Service's path.
  if (!/^[a-z\d]([a-z\d-]{4,251})[a-z\d]$/.test(token)) {
    throw new SpoorError("invalid", "the tokens Secret has no usable `admission` token", {
      hint: "It needs six or more lower-case letters and digits. Make one with `openssl rand -hex 32`.",
    });
  }
  const authority = tls?.["ca.crt"] || tls?.["tls.crt"];
  if (!authority) {
    throw new SpoorError("invalid", "the TLS Secret has no certificate", {
      hint: "Give it tls.crt and tls.key, and ca.crt unless it is self-signed.",
    });
  }
  await client.request({
    method: "PATCH",
    path: `/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/${encodeURIComponent(name)}`,
    query: { fieldManager: "spoor" },
    headers: { "content-type": "application/json-patch+json" },
    body: JSON.stringify([
      { op: "add", path: "/webhooks/0/clientConfig/caBundle", value: authority },
      { op: "add", path: "/webhooks/0/clientConfig/service/path", value: `/admission/${token}` },
    ]),
  });
}
