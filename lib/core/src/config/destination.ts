/** Reads a route's `slack` or `webhook` key. This is the only place that asks which of the two a route has. */
import type { NotifyRoute } from "./notify-schema.ts";

export interface DestinationSettings {
  kind: "slack" | "webhook";
  url: string;
  signingKey?: string | undefined;
  /** What must never be logged or archived. */
  secrets: DestinationSecret[];
}

export interface DestinationSecret {
  value: string;
  /** A webhook's URL is hidden in case it holds a token, but often it is just an address. */
  mayBePublic?: boolean;
}

export function destinationSettingsOf({ slack, webhook }: NotifyRoute): DestinationSettings {
  if (!webhook) return { kind: "slack", url: slack!, secrets: [{ value: slack! }] };
  const { url, secret } = webhook;
  return {
    kind: "webhook",
    url,
    signingKey: secret,
    secrets: [{ value: url, mayBePublic: true }, ...(secret ? [{ value: secret }] : [])],
  };
}
