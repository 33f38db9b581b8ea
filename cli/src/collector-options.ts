import type { RecordSink } from "@spoor/bus/bus";
import { type Collector, createCollector } from "@spoor/collector/collector";
import type { CursorStore } from "@spoor/collector/cursors/cursor";
import type { Batching } from "@spoor/collector/outbox";
import { systemClock } from "@spoor/core/general/clock";
import { type Config, secretsOf } from "@spoor/core/config/config-types";
import type { Logger } from "@spoor/core/general/logger";
import { createRedactor } from "@spoor/core/redaction/redactor";
import { createKubeClient, type KubeClient } from "@spoor/kube/client";
import { createClusterApi } from "@spoor/kube/http-cluster-api";
import { loadKubeConfig } from "@spoor/kube/kubeconfig";
import { type Command, InvalidArgumentError } from "commander";
import {
  addEvidenceOptions,
  type EvidenceFlags,
  type EvidenceService,
  evidenceTokens,
} from "./evidence-options.ts";
import { loadFingerprintKey } from "./fingerprint-key.ts";
import { kubeconfigOption, serverOption, splitList } from "./options.ts";
import { warningOfUnmatchedRules } from "./unmatched-rules.ts";

export interface CollectorFlags extends EvidenceFlags {
  kubeconfig?: string;
  resources?: string[];
  namespace?: string[];
  fingerprintKey?: string;
}

export function addCollectorOptions(command: Command): Command {
  const options = [
    kubeconfigOption().env("SPOOR_KUBECONFIG"),
    serverOption("--resources <kinds>", "what to record, such as deploy,cm or '*,events,!secrets'").argParser(
      appendList,
    ),
    serverOption(
      "-n, --namespace <names>",
      "record only these namespaces, each with its own watches",
    ).argParser(appendNamespaces),
    serverOption(
      "--fingerprint-key <file>",
      "the key for Secret fingerprints; by default, one in the state folder",
    ),
  ];
  for (const option of options) command.addOption(option);
  return addEvidenceOptions(command);
}

export async function openCollector(settings: {
  cluster: string;
  context?: string;
  options: CollectorFlags;
  config: Config;
  sink: RecordSink;
  /** A store that lives in the cluster is made from the collector's own client. */
  cursors: CursorStore | ((client: KubeClient) => CursorStore);
  batching: Batching;
  logger: Logger;
  evidence?: EvidenceService;
}): Promise<Collector> {
  const { cluster, context, options, config, sink, cursors, batching, logger } = settings;
  const client = createKubeClient(loadKubeConfig(options.kubeconfig), context);
  const key = await loadFingerprintKey({ file: options.fingerprintKey, cluster });
  const tokens = [
    ...secretsOf(config),
    ...Object.values(evidenceTokens(options)).filter((token) => token !== undefined),
  ];
  const redactor = createRedactor({ key, cluster, rules: config.redact, tokens });
  const intake = settings.evidence?.intakes.get(cluster);
  const collector = createCollector({
    cluster,
    api: warningOfUnmatchedRules(createClusterApi(client), config.redact, cluster, logger),
    sink,
    cursors: typeof cursors === "function" ? cursors(client) : cursors,
    redactor,
    evidence: intake && (() => intake.statuses()),
    resources: options.resources,
    namespaces: options.namespace,
    ...batching,
    clock: systemClock,
    logger,
  });
  intake?.attach({ collector, redactor });
  return collector;
}

function appendList(value: string, earlier: string[] = []): string[] {
  return [...earlier, ...splitList(value)];
}

function appendNamespaces(value: string, earlier: string[] = []): string[] {
  const names = appendList(value, earlier);
  if (names.every((name) => /^[a-z\d][a-z\d-]{0,62}$/.test(name))) return names;
  throw new InvalidArgumentError("Give whole names of namespaces, in lower case and without globs.");
}
