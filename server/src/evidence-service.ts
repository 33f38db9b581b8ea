import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import http from "node:http";
import https from "node:https";
import { join, resolve } from "node:path";
import { followAuditFile } from "@spoor/collector/evidence/audit-file";
import { evidenceHandler, type HandlerOptions } from "@spoor/collector/evidence/handler";
import { EvidenceIntake, type SourceName } from "@spoor/collector/evidence/intake";
import type { ProviderNames } from "@spoor/core/evidence/provider-cluster";
import type { Address } from "@spoor/core/general/address";
import { MINUTE, systemClock as clock } from "@spoor/core/general/clock";
import { messageOf, SpoorError } from "@spoor/core/general/errors";
import type { Logger } from "@spoor/core/general/logger";
import { stateFolder } from "./state-folder.ts";
import { serve } from "./http.ts";
import type { Task } from "./lifetime.ts";
import { type Metric, metric } from "./metrics.ts";

export interface EvidenceFlags {
  evidenceListen?: Address;
  tlsCert?: string;
  tlsKey?: string;
  auditToken?: string;
  admissionToken?: string;
  auditFile?: string[];
}

export interface EvidenceService {
  intakes: ReadonlyMap<string, EvidenceIntake>;
  /** To be stopped before the collectors, which send what these have taken in. */
  tasks: Task[];
  metrics(): Metric[];
}

export interface EvidenceSettings {
  clusters: string[];
  providerNames: ProviderNames | undefined;
  /** The archive or topic that the records go to. How far an audit log has been read is kept for each. */
  destination: string;
  logger: Logger;
}

type Tokens = HandlerOptions["tokens"];

/** A shorter token could not be told from ordinary words, so it could not be redacted. */
const MIN_TOKEN_LENGTH = 6;

export async function serveEvidence(
  flags: EvidenceFlags,
  tokens: Tokens,
  settings: EvidenceSettings,
): Promise<EvidenceService> {
  const { clusters, providerNames, destination, logger } = settings;
  const files = (flags.auditFile ?? []).map((text) => auditFileOf(text, clusters));
  const routes = flags.evidenceListen ? routesOf(tokens) : [];
  const intakes = new Map(
    clusters.map((cluster) => {
      const hasFile = files.some((one) => one.cluster === cluster);
      const sources: SourceName[] = hasFile ? [...routes, "audit-file"] : routes;
      return [cluster, new EvidenceIntake({ cluster, providerNames, sources, clock, logger })];
    }),
  );
  const tasks = files.map(({ cluster, file }): Task => (signal) => {
    const name = createHash("sha256")
      .update(JSON.stringify([destination, cluster, file]))
      .digest("hex")
      .slice(0, 32);
    const deliver = (lines: string[]): Promise<boolean> =>
      intakes.get(cluster)!.audit([lines], "audit-file", signal);
    return followAuditFile(
      { file, positionFile: join(stateFolder(), "audit", `${name}.json`), deliver, clock, logger },
      signal,
    );
  });
  if (flags.evidenceListen) {
    const server = await createServer(flags, evidenceHandler({ tokens, intakes, clock }), logger);
    // Longer than the API server keeps an idle connection, so that no review is sent into one that is closing.
    server.keepAliveTimeout = 2 * MINUTE;
    const { url, task } = await serve(server, flags.evidenceListen, "--evidence-listen");
    logger.info({ address: flags.tlsCert ? url.replace("http", "https") : url, routes }, "taking evidence");
    tasks.push(task);
  }
  return { intakes, tasks, metrics: () => metricsOf(intakes) };
}

function routesOf(tokens: Tokens): SourceName[] {
  const routes = (["audit", "admission"] as const).filter((route) => tokens[route]);
  const hint = "Make each with `openssl rand -hex 24`.";
  if (routes.length === 0)
    throw new SpoorError("invalid", "--evidence-listen needs --audit-token or --admission-token", { hint });
  const short = routes.find((route) => tokens[route]!.length < MIN_TOKEN_LENGTH);
  if (short)
    throw new SpoorError("invalid", `--${short}-token is shorter than ${MIN_TOKEN_LENGTH} characters`, {
      hint,
    });
  return routes;
}

function auditFileOf(text: string, clusters: string[]): { cluster: string; file: string } {
  const named = clusters.find((cluster) => text.startsWith(`${cluster}=`));
  if (named) return { cluster: named, file: resolve(text.slice(named.length + 1)) };
  if (clusters.length === 1 && !/^[^/]*=/.test(text)) return { cluster: clusters[0]!, file: resolve(text) };
  throw new SpoorError("invalid", "--audit-file does not name a cluster that is being recorded", {
    hint: `Write it as CLUSTER=FILE, such as ${clusters[0]}=/var/log/audit.log.`,
  });
}

async function createServer(
  { tlsCert, tlsKey }: EvidenceFlags,
  handler: http.RequestListener,
  logger: EvidenceSettings["logger"],
): Promise<http.Server> {
  if (!tlsCert && !tlsKey) return http.createServer(handler);
  const hint = "Give --tls-cert and --tls-key, each a PEM file.";
  if (!tlsCert || !tlsKey) throw new SpoorError("invalid", "TLS needs a certificate and its key", { hint });
  const load = async (): Promise<{ cert: Buffer; key: Buffer }> => ({
    cert: await readFile(tlsCert),
    key: await readFile(tlsKey),
  });
  try {
    const server = https.createServer(await load(), handler);
    // Certificates are renewed in place.
    const renew = (): Promise<void> =>
      load()
        .then((pair) => server.setSecureContext(pair))
        .catch((error: unknown) =>
          logger.warn({ reason: messageOf(error) }, "cannot read the certificate again"),
        );
    setInterval(() => void renew(), MINUTE).unref();
    return server;
  } catch (cause) {
    throw new SpoorError("invalid", `cannot use the certificate: ${messageOf(cause)}`, { cause, hint });
  }
}

function metricsOf(intakes: ReadonlyMap<string, EvidenceIntake>): Metric[] {
  const statuses = [...intakes].flatMap(([cluster, intake]) =>
    intake.statuses().map((status) => ({ ...status, labels: { cluster, source: status.source } })),
  );
  const counts = [...intakes].flatMap(([cluster, { sources }]) =>
    [...sources].flatMap(([source, state]) =>
      [...state.counts].map(([outcome, count]): Metric["samples"][number] => [
        { cluster, source, outcome },
        count,
      ]),
    ),
  );
  return [
    metric("spoor_evidence_total", "Audit events and reviews, by what became of them.", counts),
    metric(
      "spoor_evidence_last_timestamp_seconds",
      "When the source last showed a write or a dry run; 0 if never.",
      statuses.map(({ labels, lastAt = 0 }) => [labels, lastAt / 1000]),
    ),
    metric(
      "spoor_evidence_silent",
      "1 if the cluster has changed, and the source has shown nothing for ten minutes.",
      statuses.map(({ labels, silent }) => [labels, Number(silent)]),
    ),
  ];
}
