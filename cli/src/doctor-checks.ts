/** Chooses the checks from the settings that are given, which are those of the commands being checked. */
import { EMPTY_CONFIG } from "@spoor/core/config/config-types";
import type { Address } from "@spoor/core/general/address";
import { isKind } from "@spoor/core/general/errors";
import { plural } from "@spoor/core/general/plural";
import { createKubeClient } from "@spoor/kube/client";
import { loadKubeConfig } from "@spoor/kube/kubeconfig";
import { loadConfig } from "@spoor/server/config-file";
import type { CollectorFlags } from "@spoor/server/open-collector";
import { type ContextOptions, selectContexts } from "./contexts.ts";
import { loadFingerprintKey } from "@spoor/server/fingerprint-key";
import { kafkaConnection, type KafkaOptions, topicsToRead } from "./kafka-options.ts";
import { defaultArchive } from "./options.ts";
import { checkArchive } from "@spoor/server/doctor/archive";
import { checkCluster } from "@spoor/server/doctor/cluster";
import { checkEvidence } from "@spoor/server/doctor/evidence";
import { examine, type Finding, ok, skipped, type Verdict } from "@spoor/server/doctor/finding";
import { checkTopic } from "@spoor/server/doctor/kafka";
import { checkProcess } from "@spoor/server/doctor/process";
import { checkRoute } from "@spoor/server/doctor/routes";

export interface DoctorOptions extends CollectorFlags, ContextOptions, KafkaOptions {
  cursor?: string;
  topic?: string[];
  archive?: string;
  readOnly?: boolean;
  config?: string;
  listen?: Address;
  probe?: { namespace: string; name?: string };
  timeout: number;
  send?: boolean;
}

export async function* runChecks(options: DoctorOptions): AsyncGenerator<Finding> {
  let config = EMPTY_CONFIG;
  async function* checkConfig(): AsyncGenerator<Verdict> {
    config = await loadConfig(options.config);
    yield config === EMPTY_CONFIG
      ? skipped("there is no spoor.yaml")
      : ok(`valid, with ${plural(config.notify.length, "route")}`);
    if (!options.fingerprintKey) return;
    await loadFingerprintKey({ file: options.fingerprintKey, cluster: "" });
    yield ok("the fingerprint key can be used");
  }
  async function* checkKafka(): AsyncGenerator<Verdict> {
    for (const topic of topicsToRead(options.topic, config))
      yield* checkTopic(kafkaConnection(options), topic);
  }

  yield* examine("config", checkConfig());
  const trials: AsyncGenerator<Verdict>[] = [];
  yield* examine("cluster", checkClusters(options, trials));
  if (options.brokers) yield* examine("kafka", checkKafka());
  // A collector has no archive, and `up` has one by default.
  if (options.archive || !options.brokers)
    yield* examine("archive", checkArchive(options.archive ?? defaultArchive(), !options.readOnly));
  if (options.listen) yield* examine("process", checkProcess(options.listen));
  for (const trial of trials) yield* examine("evidence", trial);
  for (const route of config.notify) yield* examine("route", checkRoute(route, Boolean(options.send)));
}

/** Adds a trial of the evidence for each cluster that answers. */
async function* checkClusters(
  options: DoctorOptions,
  trials: AsyncGenerator<Verdict>[],
): AsyncGenerator<Verdict> {
  if (isWithoutCluster(options)) return yield skipped("there is no kubeconfig, and a hub needs none");
  for (const { cluster, context } of selectContexts(options)) {
    async function* checkOne(): AsyncGenerator<Verdict> {
      const client = createKubeClient(loadKubeConfig(options.kubeconfig), context);
      yield* checkCluster(client, options);
      const { listen, timeout: timeoutMs } = options;
      if (!listen) return yield skipped("to try the evidence, give the --listen of a running Spoor");
      const probe = options.probe ?? { namespace: options.namespace?.[0] ?? client.namespace ?? "default" };
      trials.push(checkEvidence({ client, cluster, listen, probe, timeoutMs }));
    }
    yield* examine("cluster", checkOne());
  }
}

function isWithoutCluster({ archive, kubeconfig, context, cursor, fingerprintKey }: DoctorOptions): boolean {
  if (!archive || kubeconfig || context || cursor || fingerprintKey) return false;
  try {
    loadKubeConfig();
    return false;
  } catch (error) {
    return isKind(error, "not-found");
  }
}
