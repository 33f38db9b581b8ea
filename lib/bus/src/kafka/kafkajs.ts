/** kafkajs with two repairs. It is no longer maintained, so its version is pinned and its internals are stable. */
import { gunzipSync, gzipSync } from "node:zlib";
import kafkajs from "kafkajs";
// oxlint-disable-next-line no-restricted-imports -- this src is a library's
import RequestQueue from "kafkajs/src/network/requestQueue/index.js";

export const { CompressionTypes, ConfigResourceTypes, Kafka, logLevel, Partitioners } = kafkajs;

// An idle connection re-arms this timer with a negative delay, and so wakes about 900 times a second.
const schedule = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0 || this.throttledUntil > Date.now()) schedule.call(this);
};

// The stock codec uses level 6, and unpacks in pieces of 16 KiB on another thread.
kafkajs.CompressionCodecs[CompressionTypes.GZIP] = () => ({
  compress: ({ buffer }: { buffer: Buffer }) => gzipSync(buffer, { level: 1 }),
  decompress(packed: Buffer) {
    // gzip ends with the unpacked size. It is only a hint, so it is bounded.
    const size = packed.readUInt32LE(packed.length - 4);
    return gunzipSync(packed, { chunkSize: Math.min(size + 64, 8 * 2 ** 20) });
  },
});
