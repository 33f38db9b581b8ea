import type { Problem } from "@spoor/api/types";
import { type ErrorKind, messageOf, SpoorError } from "@spoor/core/general/errors";
import { type Json, parseJson } from "@spoor/core/general/json";

export interface ClientOptions {
  /** The address of `spoor up` or `spoor api`, such as `http://localhost:7766`. */
  server: string;
  token?: string | undefined;
  /** By default, the global one. */
  fetch?: ((request: Request) => Response | Promise<Response>) | undefined;
}

export interface RequestOptions {
  signal?: AbortSignal | undefined;
}

interface Requester {
  json(path: string, query: object, options: RequestOptions): Promise<Json>;
  chunks(path: string, query: object, options: RequestOptions): AsyncIterable<string>;
}

const KINDS: Record<number, ErrorKind> = { 400: "invalid", 401: "denied", 403: "denied", 404: "not-found" };
const SERVER_HINT = "Check the address, and that `spoor up` or `spoor api` runs there.";

export function createRequester({
  server,
  token,
  fetch: send = (request) => fetch(request),
}: ClientOptions): Requester {
  const base = URL.canParse(server) ? new URL(server) : undefined;
  if (!base?.protocol.startsWith("http") || base.username || base.password) {
    throw new SpoorError("invalid", "the server's address is not a plain http or https URL", {
      hint: "Write it as http://localhost:7766.",
    });
  }
  if (token !== undefined && !/^[!-~]+$/.test(token.trim())) {
    throw new SpoorError("invalid", "the token is empty, or has a character that a header cannot carry", {
      hint: "Copy it again.",
    });
  }
  const root = `${base.origin}${base.pathname.replace(/\/$/, "")}/api/v1/`;
  const headers = token === undefined ? undefined : { authorization: `Bearer ${token.trim()}` };

  function unreachable(error: unknown, signal: AbortSignal | undefined): unknown {
    if (signal?.aborted || error instanceof SpoorError) return error;
    if (error instanceof SyntaxError) {
      return new SpoorError("unavailable", `${base!.origin} answered with something that is not JSON`, {
        cause: error,
        hint: SERVER_HINT,
      });
    }
    const reason = messageOf(error instanceof Error && error.cause ? error.cause : error);
    return new SpoorError("unavailable", `cannot reach ${base!.origin}${reason && `: ${reason}`}`, {
      cause: error,
      hint: SERVER_HINT,
    });
  }

  async function get(path: string, query: object, signal: AbortSignal | undefined): Promise<Response> {
    const url = new URL(root + path);
    for (const [name, value] of Object.entries(query) as [string, string | string[] | undefined][]) {
      for (const one of [value ?? []].flat()) url.searchParams.append(name, one);
    }
    const response = await send(new Request(url, { headers, signal }));
    const type = response.headers.get("content-type") ?? "";
    if (response.ok && /^(application\/json|text\/event-stream)/.test(type)) return response;
    const problem = type.startsWith("application/problem+json")
      ? ((await response.json()) as Problem)
      : undefined;
    const detail = problem?.detail ?? `${base!.origin} answered ${response.status}, and not as Spoor does`;
    throw new SpoorError(KINDS[response.status] ?? "unavailable", detail, {
      hint: problem ? problem.hint : SERVER_HINT,
    });
  }

  return {
    async json(path, query, { signal }) {
      try {
        return parseJson(await (await get(path, query, signal)).text());
      } catch (error) {
        throw unreachable(error, signal);
      }
    },
    async *chunks(path, query, { signal }) {
      try {
        const { body } = await get(path, query, signal);
        const reader = body!.pipeThrough(new TextDecoderStream(), { signal }).getReader();
        try {
          for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) yield chunk.value;
        } finally {
          await reader.cancel().catch(() => {});
        }
      } catch (error) {
        throw unreachable(error, signal);
      }
    },
  };
}
