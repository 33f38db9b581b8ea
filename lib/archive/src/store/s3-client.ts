import { S3Client } from "@aws-sdk/client-s3";
import { SECOND } from "@spoor/core/general/clock";
import { codeOf, SpoorError } from "@spoor/core/general/errors";

/** Each defaults to the SDK's usual variables and files. */
export interface S3Settings {
  endpoint?: string;
  credentials?: { accessKeyId: string; secretAccessKey: string };
  /** How long a connection may be silent. */
  idleTimeoutMs?: number;
}

/** The prefix is empty, or ends in `/`. */
export function parseS3Location(location: string): { bucket: string; prefix: string } {
  const [bucket = "", ...path] = location.slice("s3://".length).split("/");
  const segments = path.filter(Boolean);
  if (!/^[\w.-]{3,255}$/.test(bucket) || segments.some((segment) => /^\.\.?$/.test(segment))) {
    throw new SpoorError("invalid", `${JSON.stringify(location)} does not name a bucket and a prefix`, {
      hint: "Write s3://bucket/prefix. A server's address goes in AWS_ENDPOINT_URL.",
    });
  }
  return { bucket, prefix: segments.map((segment) => `${segment}/`).join("") };
}

/** Also gives the endpoint's name, for messages. */
export async function connectToS3(settings: S3Settings): Promise<{ client: S3Client; endpoint: string }> {
  const { env } = process;
  const custom = settings.endpoint || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL || undefined;
  if (custom && !(/^https?:\/\//.test(custom) && URL.canParse(custom))) {
    throw new SpoorError("invalid", "the S3 endpoint is not a URL", {
      hint: "Set AWS_ENDPOINT_URL to something like https://minio.example.com:9000.",
    });
  }
  // The warning is about later releases of the SDK, and this one is pinned.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

  const create = (region?: string): S3Client =>
    new S3Client({
      region,
      endpoint: custom,
      credentials: settings.credentials,
      // Other services seldom have a DNS name for each bucket.
      forcePathStyle: custom !== undefined,
      followRegionRedirects: true,
      maxAttempts: 5,
      // Not every service knows the SDK's default, CRC32. The archive has checksums of its own.
      requestChecksumCalculation: "WHEN_REQUIRED",
      responseChecksumValidation: "WHEN_REQUIRED",
      // The SDK's default is to wait for ever.
      requestHandler: {
        connectionTimeout: 5 * SECOND,
        socketTimeout: settings.idleTimeoutMs ?? 15 * SECOND,
        requestTimeout: 300 * SECOND,
        throwOnRequestTimeout: true,
      },
    });

  let client = create();
  // Other services ignore the region, and AWS redirects to the right one.
  if (!(await client.config.region().catch(() => undefined))) client = create("us-east-1");
  giveUpOnSilence(client);
  return { client, endpoint: custom ? new URL(custom).origin : "Amazon S3" };
}

/** Other failures come quickly, and are worth every attempt. Five waits for a frozen server would take minutes. */
function giveUpOnSilence(client: S3Client): void {
  // The context is one for all the attempts at a request.
  const timedOut = new WeakSet<object>();
  client.middlewareStack.add(
    (next, context) => (input) =>
      next(input).catch((error: unknown) => {
        if (!isTimeout(error)) throw error;
        // The SDK does not try again after an error that it does not know.
        if (timedOut.has(context)) throw new Error("timed out twice");
        timedOut.add(context);
        throw error;
      }),
    { step: "deserialize" },
  );
}

/** The SDK gives this name to a reset connection too, but that has another code. */
function isTimeout(error: unknown): boolean {
  return (
    error instanceof Error && error.name === "TimeoutError" && (codeOf(error) ?? "ETIMEDOUT") === "ETIMEDOUT"
  );
}
