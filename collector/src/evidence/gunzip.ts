import { gunzipSync } from "node:zlib";

/** CloudWatch Logs sends a Lambda at most 6 MB, packed. */
const MAX_UNPACKED_BYTES = 128 << 20;

export function gunzip(packed: Uint8Array, maxOutputLength = MAX_UNPACKED_BYTES): string {
  return gunzipSync(packed, { maxOutputLength }).toString();
}
