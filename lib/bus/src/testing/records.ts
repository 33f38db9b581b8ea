import { ALL_KEYS } from "@spoor/core/changes/key-range";
import type { ClusterRecord, EventRecord } from "@spoor/core/changes/record";
import { Snapshot } from "@spoor/core/objects/snapshot";
import type { BusMessage } from "../bus.ts";
import { decodeMessage } from "../decode.ts";

export const STAMP = { opened: 1, time: 2 };

export function configMap(name: string, value = "é\n\u2028") {
  const object = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { namespace: "ns", name },
    data: { value },
  };
  return new Snapshot({ object });
}

export function event(n: number, value?: string): EventRecord {
  const snapshot = configMap(`c${n}`, value);
  return {
    record: "event",
    ...STAMP,
    type: "configmaps",
    range: ALL_KEYS,
    prev: `${n - 1}`,
    rv: `${n}`,
    snapshot,
  };
}

/** Snapshots keep their content private, so any two would compare as equal. */
export function comparable(records: readonly ClusterRecord[]) {
  return JSON.parse(JSON.stringify(records, (_, item) => (item instanceof Snapshot ? item.text : item)));
}

export function eventsOf(messages: readonly BusMessage[], cluster: string) {
  return messages
    .filter(({ key }) => key === cluster)
    .flatMap(({ value }) => decodeMessage(value) as EventRecord[]);
}

/** In order of first arrival, since a bus may repeat itself. */
export function versionsOf(messages: readonly BusMessage[], cluster: string) {
  return [...new Set(eventsOf(messages, cluster).map(({ rv }) => Number(rv)))];
}

export const upTo = (count: number) => Array.from({ length: count }, (_, i) => i + 1);
