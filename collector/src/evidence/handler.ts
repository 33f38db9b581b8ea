/** `POST /audit[/CLUSTER][/TOKEN]` and `POST /admission[/CLUSTER][/TOKEN]`, on Node's own server, as a reply is urgent. */
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingMessage, RequestListener, ServerResponse } from "node:http";
import { type Clock, SECOND } from "@spoor/core/general/clock";
import { at, textAt } from "@spoor/core/evidence/parts";
import { isAuditDocument } from "@spoor/core/evidence/read";
import { isJsonObject, type Json, parseJson } from "@spoor/core/general/json";
import type { EvidenceIntake } from "./intake.ts";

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

    function onTooLarge(): void {
      intake!.count(route as Route, "too-large");
      refuse(response, 413, `The limit is ${MAX_BYTES[route as Route] >> 20} MiB.`);
    }
    readBody(request, MAX_BYTES[route], onTooLarge, (body) => {
      if (route === "audit") return void answerAudit(body, intake, response);
      response.writeHead(200, { "content-type": "application/json" }).end(allowing(uidOf(body)));
      intake.admit(body, receivedAt);
    });
  };
}

async function answerAudit(
  body: Buffer,
  intake: Pick<EvidenceIntake, "audit" | "count">,
  response: ServerResponse,
): Promise<void> {
  const documents = [parsed(body)].flat();
  if (!documents.every((one) => isJsonObject(one) && isAuditDocument(one))) {
    intake.count("audit", "unreadable");
    return refuse(response, 400, "Send JSON: an EventList, an event, or an envelope of EKS, GKE or AKS.");
  }
  if (await intake.audit(documents, "audit", AbortSignal.timeout(AUDIT_TIMEOUT_MS))) response.end();
  else refuse(response, 503, "The evidence is not yet stored. Send it again.");
}

function readBody(
  request: IncomingMessage,
  limit: number,
  onTooLarge: () => void,
  onBody: (body: Buffer) => void,
): void {
  if (Number(request.headers["content-length"]) > limit) return onTooLarge();
  const chunks: Buffer[] = [];
  let bytes = 0;
  const onEnd = (): void => onBody(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks.splice(0)));
  function onData(chunk: Buffer): void {
    chunks.push(chunk);
    if ((bytes += chunk.length) <= limit) return;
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

function parsed(body: Buffer): Json {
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
