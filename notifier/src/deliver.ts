import { createHmac } from "node:crypto";
import { unescape } from "node:querystring";
import { type Clock, HOUR, SECOND } from "@spoor/core/general/clock";
import { codeOf } from "@spoor/core/general/errors";
import { stringifyJson } from "@spoor/core/general/json";
import type { Message } from "./message.ts";
import type { Route } from "./route.ts";

/** Classified by what to do next. A reason never holds the URL, nor text that the receiver chose freely. */
export type Failure =
  | { next: "retry"; reason: string; afterMs?: number | undefined }
  | { next: "stop"; reason: string; remedy: string };
export type Outcome = { next: "go on"; wasReplaced: boolean } | Failure;

export const TIMEOUT_MS = 15 * SECOND;
/** Slack takes one message a second. */
export const SLACK_PACE_MS = SECOND;

const INVALID_PAYLOAD = new Set([400, 413, 422]);
const PASSING = new Set([408, 425, 429]);
// Slack says these with a 400 too, although the payload is not at fault.
const DEAD_HOOK =
  /^(no_active_hooks|no_service(_id)?|no_team|team_disabled|user_not_found|invalid_token|channel_\w+|action_prohibited)$/;

export async function deliver(
  destination: Route["destination"],
  message: Message,
  clock: Clock,
  timeoutMs = TIMEOUT_MS,
): Promise<Outcome> {
  let reason = "";
  for (const [attempt, payload] of message.payloads.entries()) {
    if (attempt > 0 && destination.kind === "slack") await clock.sleep(SLACK_PACE_MS);
    let response: Response;
    let word: string | undefined;
    try {
      response = await post(destination, message.id, stringifyJson(payload), clock, timeoutMs);
      // The status says it all, so a body that never ends cannot turn a delivery into a repeat.
      if (response.ok) void response.body?.cancel().catch(() => {});
      else word = await wordOf(response);
    } catch (error) {
      const isTimeout = error instanceof Error && error.name === "TimeoutError";
      return {
        next: "retry",
        reason: isTimeout ? "no answer in time" : (codeOf((error as Error).cause) ?? "no connection"),
      };
    }
    const { status, ok, headers } = response;
    if (ok) return { next: "go on", wasReplaced: attempt > 0 };
    reason = `HTTP ${status}${word && destination.kind === "slack" ? ` ${word}` : ""}`;
    if (status >= 500 || PASSING.has(status))
      return { next: "retry", reason, afterMs: retryAfterMs(headers, clock) };
    if (!INVALID_PAYLOAD.has(status) || DEAD_HOOK.test(word ?? "")) break;
  }
  const check =
    destination.kind === "slack"
      ? "Make a new incoming webhook for a channel that exists"
      : "Check the webhook's URL, which must not redirect, and its secret";
  return { next: "stop", reason, remedy: `${check}, and restart. Nothing is lost meanwhile.` };
}

function post(
  { kind, url, secret }: Route["destination"],
  id: string,
  body: string,
  clock: Clock,
  timeoutMs: number,
): Promise<Response> {
  const target = new URL(url);
  const headers = new Headers({
    "content-type": kind === "slack" ? "application/json" : "application/cloudevents+json",
    "user-agent": "spoor",
  });
  if (target.username || target.password) {
    headers.set(
      "authorization",
      `Basic ${Buffer.from(unescape(`${target.username}:${target.password}`)).toString("base64")}`,
    );
    target.username = target.password = "";
  }
  if (kind === "webhook") {
    // A header carries only ASCII, and a cluster's name may be any text.
    const key = id.replaceAll(/[^!-$&-~]/gu, encodeURIComponent);
    const timestamp = String(Math.floor(clock.now() / SECOND));
    headers.set("webhook-id", key);
    headers.set("webhook-timestamp", timestamp);
    if (secret)
      headers.set(
        "webhook-signature",
        `v1,${createHmac("sha256", keyOf(secret)).update(`${key}.${timestamp}.${body}`).digest("base64")}`,
      );
  }
  return fetch(target, {
    method: "POST",
    headers,
    body,
    redirect: "manual",
    signal: AbortSignal.timeout(timeoutMs),
  });
}

function keyOf(secret: string): Buffer {
  return secret.startsWith("whsec_")
    ? Buffer.from(secret.slice("whsec_".length), "base64")
    : Buffer.from(secret);
}

/** Slack names an error in one word. Nothing more is read, since a body can be endless. */
async function wordOf({ body }: Response): Promise<string | undefined> {
  for await (const chunk of body ?? [])
    return /^[a-z_]{2,50}$/.exec(
      Buffer.from(chunk as Uint8Array)
        .toString()
        .trim(),
    )?.[0];
  return undefined;
}

function retryAfterMs(headers: Headers, clock: Clock): number | undefined {
  const text = headers.get("retry-after") ?? "";
  const ms = /^\d+$/.test(text) ? Number(text) * SECOND : Date.parse(text) - clock.now();
  return ms >= 0 ? Math.min(ms, HOUR) : undefined;
}
