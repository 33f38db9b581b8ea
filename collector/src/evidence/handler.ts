/** `POST /audit[/CLUSTER][/TOKEN]` and `POST /admission[/CLUSTER][/TOKEN]`, on Node's own server, as a reply is urgent. */
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { type Clock, SECOND } from "@spoor/core/general/clock";
import { at, textAt } from "@spoor/core/evidence/parts";
import { isAuditDocument } from "@spoor/core/evidence/read";
import { isJsonObject, type Json, parseJson } from "@spoor/core/general/json";
import type { EvidenceIntake } from "./intake.ts";
import { MAX_EVENT_BYTES, splitBatch, TooLargeError } from "./split-batch.ts";

type Route = "audit" | "admission";

export interface HandlerOptions {
  /** A route without a token is closed. */
  tokens: Partial<Record<Route, string | undefined>>;
  intakes: ReadonlyMap<string, Pick<EvidenceIntake, "admit" | "audit" | "count">>;
  clock: Clock;
}

/** A review holds two objects of up to 3 MiB. An audit batch holds 400 events, and has no cap of its own. */
const MAX_BYTES: Record<Route, number> = { admission: 16 << 20, audit: 256 << 20 };
/** The API server waits for 30 s, and then sends the batch again. */
const AUDIT_TIMEOUT_MS = 25 * SECOND;

export function evidenceHandler({ tokens, intakes, clock }: HandlerOptions): RequestListener {
  const expected = { audit: digestOf(tokens.audit), admission: digestOf(tokens.admission) };
  return (request, response) => {
    const receivedAt = clock.now();
    const [, route, ...rest] = (request.url ?? "").split("?")[0]!.replace(/\/$/, "").split("/").map(decoded);
    if (route !== "audit" && route !== "admission")
      return refuse(response, 404, "The routes are /audit and /admission.");
    const isToken = (text: string | undefined): boolean => {
      const [given, wanted] = [digestOf(text), expected[route]];
      return given !== undefined && wanted !== undefined && timingSafeEqual(given, wanted);
    };
    if (isToken(rest.at(-1))) rest.pop();
    else if (!isToken(/^Bearer (.+)$/i.exec(request.headers.authorization ?? "")?.[1]))
      return refuse(
        response,
        401,
        `Give the --${route}-token as a bearer token, or as the last part of the path.`,
      );
    if (request.method !== "POST") return refuse(response, 405, "Use POST.");
    const intake =
      rest.length === 0 && intakes.size === 1 ? [...intakes.values()][0] : intakes.get(rest.join("/"));
    if (!intake) return refuse(response, 404, `Name a cluster that is being recorded: /${route}/CLUSTER.`);

    if (Number(request.headers["content-length"]) > MAX_BYTES[route])
      return tooLarge(route, intake, response);
    if (route === "audit") return void answerAudit(request, intake, response);
    readReview(
      request,
      () => tooLarge(route, intake, response),
      (body) => {
        response.writeHead(200, { "content-type": "application/json" }).end(allowing(uidOf(body)));
        intake.admit(body, receivedAt);
      },
    );
  };
}

function tooLarge(route: Route, intake: Pick<EvidenceIntake, "count">, response: ServerResponse): void {
  intake.count(route, "too-large");
  const forEach = route === "audit" ? `, and ${MAX_EVENT_BYTES >> 20} MiB for one event` : "";
  refuse(response, 413, `The limit is ${MAX_BYTES[route] >> 20} MiB${forEach}.`);
}

class NotAuditError extends Error {}

/** What was read before a failure stays stored. That is harmless, since evidence may come twice. */
async function answerAudit(
  request: IncomingMessage,
  intake: Pick<EvidenceIntake, "audit" | "count">,
  response: ServerResponse,
): Promise<void> {
  const stalled = new AbortController();
  const timer = setTimeout(() => stalled.abort(), AUDIT_TIMEOUT_MS);
  async function* batches(): AsyncGenerator<Json[]> {
    // A request that is destroyed cannot be answered.
    const chunks = request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>;
    const onEventTooLarge = (): void => intake.count("audit", "too-large");
    for await (const part of splitBatch(chunks, { maxBytes: MAX_BYTES.audit, onEventTooLarge })) {
      timer.refresh();
      const documents = [parsed(part)].flat(2);
      if (!documents.every((one) => isJsonObject(one) && isAuditDocument(one))) throw new NotAuditError();
      yield documents;
    }
  }
  try {
    if (await intake.audit(batches(), "audit", stalled.signal)) response.end();
    else refuse(response, 503, "The evidence is not yet stored. Send it again.");
  } catch (error) {
    if (error instanceof TooLargeError) return tooLarge("audit", intake, response);
    // A sender that has hung up is no failure of Spoor's.
    if (!(error instanceof NotAuditError) && !request.readableAborted) throw error;
    intake.count("audit", "unreadable");
    refuse(response, 400, "Send JSON: an EventList, an event, or an envelope of EKS, GKE or AKS.");
  } finally {
    clearTimeout(timer);
    request.resume();
  }
}

function readReview(request: IncomingMessage, onTooLarge: () => void, onBody: (body: Buffer) => void): void {
  const chunks: Buffer[] = [];
  let bytes = 0;
  const onEnd = (): void => onBody(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks.splice(0)));
  function onData(chunk: Buffer): void {
    chunks.push(chunk);
    if ((bytes += chunk.length) <= MAX_BYTES.admission) return;
    request.off("data", onData).off("end", onEnd);
    onTooLarge();
  }
  request.on("data", onData).on("end", onEnd);
}

/** The API server writes the uid first, so the reply need not wait for the objects to be parsed. */
function uidOf(body: Buffer): string {
  const start = /^[^{]*\{[^{]*"request":\{"uid":"([\w-]+)"/.exec(body.toString("latin1", 0, 200));
  return start?.[1] ?? textAt(at(parsed(body), "request"), "uid");
}

function allowing(uid: string): string {
  return JSON.stringify({
    apiVersion: "admission.k8s.io/v1",
    kind: "AdmissionReview",
    response: { uid, allowed: true },
  });
}

function refuse(response: ServerResponse, status: number, reason: string): void {
  response.writeHead(status, { "content-type": "text/plain", connection: "close" }).end(`${reason}\n`);
}

function parsed(body: Buffer | string): Json {
  try {
    return parseJson(body.toString());
  } catch {
    return null;
  }
}

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function digestOf(token: string | undefined): Buffer | undefined {
  return token ? createHash("sha256").update(token).digest() : undefined;
}
