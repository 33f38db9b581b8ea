/** The connection to the API: the token, the client and the cache of answers. */
import { createClient, type HistoryClient } from "@spoor/client/api-client";
import { SECOND } from "@spoor/core/general/clock";
import { isKind, type SpoorError } from "@spoor/core/general/errors";
import { QueryCache, QueryClient } from "@tanstack/react-query";
import { createStore, recall, remember } from "./store.ts";

export const token = createStore(recall("sessionStorage", "token") ?? recall("localStorage", "token"));

/** Set while the server turns this reader away. */
export const refusal = createStore<SpoorError | undefined>(undefined);

export const queries = new QueryClient({
  queryCache: new QueryCache({ onError: noteRefusal }),
  defaultOptions: {
    queries: {
      staleTime: 30 * SECOND,
      retry: (failures, error) => failures < 1 && isKind(error, "unavailable"),
      // Rows must not move under someone who comes back from a terminal.
      refetchOnWindowFocus: false,
      refetchOnReconnect: false,
      // The server may be on this machine, and so within reach of a browser that is offline.
      networkMode: "always",
      // It would walk the whole of each large object.
      structuralSharing: false,
    },
  },
});

export function api(): HistoryClient {
  return createClient({ server: location.origin, token: token.get() });
}

export function noteRefusal(error: unknown): void {
  if (!isKind(error, "denied")) return;
  refusal.set(error);
}

/** Rejects, and keeps nothing, unless the server takes the token. */
export async function signIn(candidate: string, { stay }: { stay: boolean }): Promise<void> {
  await createClient({ server: location.origin, token: candidate }).changes({ limit: 1 });
  signOut();
  remember(stay ? "localStorage" : "sessionStorage", "token", candidate);
  token.set(candidate);
}

export function signOut(): void {
  remember("localStorage", "token", undefined);
  remember("sessionStorage", "token", undefined);
  queries.clear();
  token.set(undefined);
  refusal.set(undefined);
}
