/** A fleet on real servers: two control planes, Kafka and MinIO, with the built binary between them. */
import { randomUUID } from "node:crypto";
import { ArchiveReader } from "@spoor/archive/reader";
import { openS3Store } from "@spoor/archive/store/s3";
import type { BusMessage } from "@spoor/bus/bus";
import { createClient } from "@spoor/bus/kafka/client";
import { Partitioners } from "@spoor/bus/kafka/kafkajs";
import { createKafkaSource } from "@spoor/bus/kafka/source";
import { silentLogger as logger } from "@spoor/core/general/logger";
import { startKafka } from "./servers/kafka.ts";
import { type Cluster, startCluster } from "./servers/kubernetes.ts";
import { startMinio } from "./servers/minio.ts";
import { createUser, type Service } from "./spoor.ts";

export type Servers = Awaited<ReturnType<typeof startServers>>;
export type Installation = Awaited<ReturnType<typeof install>>;

export async function startServers() {
  // A user who logs in loses access to a resource once it has any rule.
  const properties = [
    "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "allow.everyone.if.no.acl.found=true",
    "super.users=User:ANONYMOUS",
  ];
  const [kafka, minio, eu, us] = await Promise.all([
    startKafka({ secure: true, properties }),
    startMinio(),
    startCluster(),
    startCluster(),
  ]);
  const client = createClient({ brokers: [kafka.broker] }, logger);
  const admin = client.admin();
  const producer = client.producer({ createPartitioner: Partitioners.DefaultPartitioner });
  await Promise.all([admin.connect(), producer.connect()]);
  return {
    kafka,
    minio,
    admin,
    producer,
    clusters: { eu, us },
    async stop() {
      await Promise.all([admin.disconnect(), producer.disconnect()]);
      await Promise.all([kafka, minio, eu, us].map((server) => server.stop()));
    },
  };
}

/** One Spoor, with a topic, a group, a bucket and a namespace of its own, which all have its `name`. */
export async function install({ kafka, minio, admin, clusters }: Servers) {
  const name = `t${randomUUID().slice(0, 8)}`;
  const archive = await minio.createBucket();
  const { endpoint, credentials } = minio;
  const store = await openS3Store(archive, { writing: false, endpoint, credentials });
  const user = createUser(minio.env);
  const bus = ["--brokers", kafka.broker, "--topic", name];
  for (const cluster of Object.values(clusters))
    await cluster.request("POST", "/api/v1/namespaces", { body: { metadata: { name } } });
  const timing = ["--flush-interval", "300ms", "--session-timeout", "4s"];
  const processorArgs = ["processor", "--archive", archive, "--group", name, ...timing];
  const scope = ["-n", name, "--resources", "cm"];
  const endOffsets = () => admin.fetchTopicOffsets(name);

  return {
    name,
    archive,
    store,
    user,
    bus,
    processorArgs,
    collector(cluster: keyof typeof clusters, ...more: string[]) {
      const source = ["--cluster", cluster, "--kubeconfig", clusters[cluster].kubeconfig];
      return user.serve(["collector", ...source, ...scope, ...bus, ...more]);
    },
    processor: () => user.serve([...processorArgs, ...bus]),
    /** Every change, each cluster's oldest first. */
    async changes(from = archive) {
      const changes = await user.json(["log", "--archive", from, "--limit", "0", "--all"]);
      return changes.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
    },
    /** How many changes a cluster has. Far quicker than the binary. */
    async count(cluster: string) {
      const heads = await new ArchiveReader(store).heads({ onDamaged() {} });
      return heads.find((head) => head.cluster === cluster)?.sequence ?? 0;
    },
    async deadLetters() {
      const letters = [];
      for await (const { key } of store.list("dead-letters/"))
        letters.push(JSON.parse(Buffer.from((await store.get(key))!.bytes).toString()));
      return letters;
    },
    /** Whether the group has acknowledged all that the topic holds. */
    async isDrained(this: void) {
      const [{ partitions }] = await admin.fetchOffsets({ groupId: name, topics: [name] });
      const committed = new Map(partitions.map(({ partition, offset }) => [partition, offset]));
      return (await endOffsets()).every(
        ({ partition, high }) => high === "0" || committed.get(partition) === high,
      );
    },
    async readTopic() {
      const total = (await endOffsets()).reduce((sum, { high }) => sum + Number(high), 0);
      const settings = {
        brokers: [kafka.broker],
        topics: [name],
        group: randomUUID(),
        flushIntervalMs: 50,
        logger,
      };
      const messages: BusMessage[] = [];
      const done = new AbortController();
      await (
        await createKafkaSource(settings)
      ).consume(async (batch) => {
        if (messages.push(...batch) >= total) done.abort();
      }, done.signal);
      return messages;
    },
  };
}

/** Creates, edits and deletes a few ConfigMaps, and keeps its own log of what the server accepted. */
export function createWriter(cluster: Cluster, namespace: string) {
  const path = `/api/v1/namespaces/${namespace}/configmaps`;
  const log: string[] = [];
  const existing = new Set<string>();
  return {
    log,
    async write(padding = "") {
      const name = `c${log.length % 5}`;
      const body = { metadata: { name }, data: { n: String(log.length), padding } };
      if (log.length % 7 === 6 && existing.delete(name)) {
        const { details } = await cluster.request("DELETE", `${path}/${name}`);
        log.push(entryOf({ type: "delete", name, uid: details.uid }));
        return;
      }
      const type = existing.has(name) ? "update" : "create";
      const request = type === "update" ? ["PUT", `${path}/${name}`] : ["POST", path];
      const { metadata } = await cluster.request(request[0]!, request[1]!, { body });
      existing.add(name);
      log.push(entryOf({ type, ...metadata }));
    },
  };
}

/** A change as a writer logs it. The answer to a deletion has no version. */
export function entryOf({ type, name, uid, resourceVersion, inferred }: any): string {
  return `${inferred ? "inferred " : ""}${type} ${name} ${uid} ${type === "delete" ? "" : resourceVersion}`;
}

/** By name, labels included. */
export async function metricsOf({ url }: Service): Promise<Record<string, number>> {
  const text = await (await fetch(`${url}/metrics`)).text();
  return Object.fromEntries(
    [...text.matchAll(/^([^#\s].*) (\S+)$/gm)].map(([, name, value]) => [name, Number(value)]),
  );
}
