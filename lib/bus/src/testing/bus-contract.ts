import { randomBytes } from "node:crypto";
import { expect, it, onTestFinished } from "vitest";
import type { BatchHandler, BusMessage, MessageSource, RecordSink } from "../bus.ts";
import { comparable, event, eventsOf, upTo, versionsOf } from "./records.ts";

/** Consumes until `stop` or the end of the test. `handled` holds what `before` did not reject. */
export function consume(source: MessageSource, before: BatchHandler = async () => {}) {
  const controller = new AbortController();
  const handled: BusMessage[] = [];
  const done = source.consume(async (messages) => {
    await before(messages);
    handled.push(...messages);
  }, controller.signal);
  const stop = () => (controller.abort(), done);
  onTestFinished(() => stop().catch(() => {}));
  return { handled, done, stop };
}

/** As a collector does. */
export async function sendUntilAccepted(sink: RecordSink, ...args: Parameters<RecordSink["send"]>) {
  await expect.poll(() => sink.send(...args).then(() => true)).toBe(true);
}

/** What every bus promises. `open` gives an empty one. */
export function busContract(open: () => Promise<{ sink: RecordSink; source: MessageSource }>) {
  it("delivers each cluster's records unchanged and in order, one batch at a time", async () => {
    const { sink, source } = await open();
    let [running, mostRunning] = [0, 0];
    const { handled } = consume(source, async () => {
      mostRunning = Math.max(mostRunning, ++running);
      await new Promise(setImmediate);
      running--;
    });
    const clusters = ["a", "arn:aws:eks:eu-west-1:1:cluster/b", "集群"];
    const records = upTo(20).map((n) => event(n));
    await Promise.all(
      clusters.map(async (cluster) => {
        await sink.send(cluster, []);
        for (let i = 0; i < 20; i += 2) await sink.send(cluster, records.slice(i, i + 2));
      }),
    );
    for (const cluster of clusters) {
      await expect.poll(() => comparable(eventsOf(handled, cluster))).toEqual(comparable(records));
    }
    expect(mostRunning).toBe(1);
  });

  it("brings messages again after the handler fails, even with a TypeError", async () => {
    const { sink, source } = await open();
    let failures = 2;
    const { handled } = consume(source, async () => {
      if (failures-- > 0) throw new TypeError("fetch failed");
    });
    for (const n of upTo(3)) await sendUntilAccepted(sink, "a", [event(n)]);
    await expect.poll(() => versionsOf(handled, "a")).toEqual(upTo(3));
  });

  it("carries objects of 3 MiB that do not compress", async () => {
    const { sink, source } = await open();
    const { handled } = consume(source);
    const records = upTo(3).map((n) => event(n, randomBytes(2.25 * 2 ** 20).toString("base64")));
    await sink.send("a", records);
    await expect.poll(() => versionsOf(handled, "a")).toEqual(upTo(3));
    expect(eventsOf(handled, "a").every((got, i) => got.snapshot!.text === records[i]!.snapshot!.text)).toBe(
      true,
    );
  });

  it("lets a running handler finish before it stops", async () => {
    const { sink, source } = await open();
    let finish: (() => void) | undefined;
    const { handled, stop } = consume(source, () => new Promise((resolve) => (finish = resolve)));
    const sent = sink.send("a", [event(1)]);
    await expect.poll(() => finish).toBeDefined();
    const stopped = stop();
    setImmediate(finish!);
    await stopped;
    expect(versionsOf(handled, "a")).toEqual([1]);
    await sent;
  });
}
