import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CreateBucketCommand } from "@aws-sdk/client-s3";
import { connectToS3 } from "@spoor/archive/store/s3-client";
import { type Child, startChild } from "./child.ts";
import { freePort } from "./ports.ts";
import { findProgram } from "./programs.ts";

const credentials = { accessKeyId: "spoor-test", secretAccessKey: "spoor-test-secret" };

export type Minio = Awaited<ReturnType<typeof startMinio>>;

/** A real MinIO on loopback. */
export async function startMinio() {
  const program = await findProgram("minio");
  const folder = await mkdtemp(join(tmpdir(), "spoor-minio-"));
  const address = `127.0.0.1:${await freePort()}`;
  const endpoint = `http://${address}`;
  const { client } = await connectToS3({ endpoint, credentials });
  let child: Child | undefined;

  async function start() {
    const env = {
      MINIO_ROOT_USER: credentials.accessKeyId,
      MINIO_ROOT_PASSWORD: credentials.secretAccessKey,
      MINIO_BROWSER: "off",
      MINIO_UPDATE: "off",
      MINIO_CALLHOME_ENABLE: "off",
    };
    const args = ["server", "--address", address, "--certs-dir", join(folder, "certs"), join(folder, "data")];
    child = startChild(program, args, { env });
    await child.waitUntil(async () => (await fetch(`${endpoint}/minio/health/cluster`)).ok);
  }

  async function kill() {
    await child?.stop("SIGKILL");
  }

  async function stop() {
    client.destroy();
    await kill();
    await rm(folder, { recursive: true, force: true });
  }

  try {
    await start();
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    endpoint,
    credentials,
    /** Points a Spoor process at this server. */
    env: {
      AWS_ENDPOINT_URL: endpoint,
      AWS_ENDPOINT_URL_S3: endpoint,
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_REGION: "us-east-1",
    },
    client,
    /** Gives `s3://<a new bucket>`. */
    async createBucket() {
      const bucket = `test-${randomUUID()}`;
      await client.send(new CreateBucketCommand({ Bucket: bucket }));
      return `s3://${bucket}`;
    },
    /** With SIGSTOP: it takes connections, and answers none. */
    freeze: () => child?.signal("SIGSTOP"),
    thaw: () => child?.signal("SIGCONT"),
    /** With SIGKILL. The data stays. */
    kill,
    /** Kills it if it is running, and starts it on the same port and data. */
    restart: () => kill().then(start),
    stop,
  };
}
