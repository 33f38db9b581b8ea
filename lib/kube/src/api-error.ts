import { codeOf, type ErrorKind, messageOf, SpoorError } from "@spoor/core/general/errors";
import { isJsonObject, type JsonObject } from "@spoor/core/general/json";

const MEANINGS: Record<number, { kind: ErrorKind; hint?: string }> = {
  400: { kind: "invalid" },
  401: {
    kind: "denied",
    hint: "The token or certificate has probably expired. Log in to the cluster again.",
  },
  403: { kind: "denied", hint: "Ask for that right, or use a context that has it." },
  404: { kind: "not-found" },
  409: { kind: "conflict" },
  415: { kind: "invalid" },
  422: { kind: "invalid" },
};

/** A refusal by the API server: an HTTP status, or an ERROR event in a watch. */
export class ApiError extends SpoorError {
  readonly code: number;
  /** The server's `Status` object, if it sent one. */
  readonly status: JsonObject | undefined;

  constructor(code: number, status?: unknown) {
    const body = isJsonObject(status) ? status : undefined;
    const { kind, hint } = MEANINGS[code] ?? { kind: "unavailable" };
    super(kind, describe(code, body), { hint });
    this.code = code;
    this.status = body;
  }
}

function describe(code: number, status: JsonObject | undefined): string {
  if (code === 401) return "the API server refused the credentials (401)";
  return typeof status?.message === "string" && status.message
    ? status.message.slice(0, 2000)
    : `the API server answered ${code}`;
}

/**
 * What a reader should do next:
 * - `relist`: the version that it asked for has expired.
 * - `await-rights`: retry, but rarely.
 * - `rediscover`: the type is not served, or not in this version.
 * - `retry`: back off, then resume.
 */
export type Recovery = "relist" | "await-rights" | "rediscover" | "retry";

export function recoveryOf(error: unknown): Recovery {
  if (!(error instanceof ApiError)) return "retry";
  if (error.code === 410) return "relist";
  if (error.code === 403) return "await-rights";
  return error.code === 404 ? "rediscover" : "retry";
}

/** Explains a request that got no answer. */
export function connectionError(server: string, cause: unknown): SpoorError {
  if (cause instanceof SpoorError) return cause;
  const code = codeOf(cause);
  if (code && /CERT|TLS|SSL|SIGNATURE|EPROTO/.test(code)) {
    return new SpoorError("denied", `TLS with ${server} failed: ${messageOf(cause).trim()}`, {
      cause,
      hint: "Check the server address and the certificates in the kubeconfig, or fetch a new kubeconfig.",
    });
  }
  return new SpoorError("unavailable", `cannot reach ${server}: ${code ?? messageOf(cause)}`, {
    cause,
    hint: "Check that the cluster is running, your VPN or proxy, and that this is the context you meant.",
  });
}

/** Never quotes the answer, which may hold a Secret. */
export function malformedAnswer(what: string): SpoorError {
  return new SpoorError("unavailable", `the server sent a malformed ${what}`, {
    hint: "Check that the kubeconfig's address is that of a Kubernetes API server.",
  });
}
