import { type ErrorKind, SpoorError } from "@spoor/core/general/errors";

/** An RFC 9457 problem document. */
export interface Problem {
  type: string;
  title: string;
  status: number;
  detail: string;
  /** The remedy. */
  hint?: string;
}

export const PROBLEM_TYPE = "application/problem+json";

const TITLES: Record<number, string> = {
  400: "Bad Request",
  401: "Unauthorized",
  403: "Forbidden",
  404: "Not Found",
  405: "Method Not Allowed",
  429: "Too Many Requests",
  500: "Internal Server Error",
  503: "Service Unavailable",
};

// The other kinds are the archive's trouble, not the caller's.
const STATUSES: Partial<Record<ErrorKind, number>> = { invalid: 400, "not-found": 404 };

export function problemOf(status: number, detail: string, hint?: string): Problem {
  return { type: "about:blank", title: TITLES[status]!, status, detail, hint };
}

export function problemResponse(status: number, detail: string, hint?: string): Response {
  const problem = problemOf(status, detail, hint);
  const headers = new Headers({ "content-type": PROBLEM_TYPE });
  if (status === 401) headers.set("www-authenticate", 'Bearer realm="spoor"');
  return new Response(JSON.stringify(problem), { status, headers });
}

export function statusOf(error: unknown): number {
  return error instanceof SpoorError ? (STATUSES[error.kind] ?? 503) : 500;
}
