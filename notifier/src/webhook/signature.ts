/** The headers of https://www.standardwebhooks.com. */
import { createHmac } from "node:crypto";
import { SECOND } from "@spoor/core/general/clock";

const KEY_PREFIX = "whsec_";

export function standardHeaders(
  { id, body, now }: { id: string; body: string; now: number },
  signingKey: string | undefined,
): Record<string, string> {
  // A header carries only ASCII, and a cluster's name may be any text.
  const asciiId = id.replaceAll(/[^!-$&-~]/gu, encodeURIComponent);
  const timestamp = String(Math.floor(now / SECOND));
  const headers = { "webhook-id": asciiId, "webhook-timestamp": timestamp };
  if (!signingKey) return headers;
  const signature = createHmac("sha256", bytesOf(signingKey)).update(`${asciiId}.${timestamp}.${body}`);
  return { ...headers, "webhook-signature": `v1,${signature.digest("base64")}` };
}

function bytesOf(signingKey: string): Buffer {
  return signingKey.startsWith(KEY_PREFIX)
    ? Buffer.from(signingKey.slice(KEY_PREFIX.length), "base64")
    : Buffer.from(signingKey);
}
