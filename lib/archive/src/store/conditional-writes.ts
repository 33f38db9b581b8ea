import { randomUUID } from "node:crypto";
import { SpoorError } from "@spoor/core/general/errors";
import type { BlobStore } from "./blob-store.ts";

/** Some services accept the conditions and ignore them. Two writers would then erase each other's commits. */
export async function proveConditionalWrites(store: BlobStore): Promise<void> {
  const key = `probes/${randomUUID()}`;
  const first = await store.create(key, Buffer.from("first"));
  try {
    const honoured =
      first !== undefined &&
      (await store.create(key, Buffer.from("must not be created"))) === undefined &&
      (await store.replace(key, Buffer.from("second"), first)) !== undefined &&
      (await store.replace(key, Buffer.from("must not replace"), first)) === undefined;
    if (honoured) return;
  } finally {
    await store.delete(key);
  }
  throw new SpoorError(
    "invalid",
    `${store.location} does not honour conditional writes, so it could lose changes`,
    {
      hint: "Use a service that supports If-Match and If-None-Match on PUT, such as Amazon S3 or MinIO.",
    },
  );
}
