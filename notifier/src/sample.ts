import { randomUUID } from "node:crypto";
import { isoTime } from "@spoor/core/general/clock";
import { diffHunks } from "@spoor/core/render/hunks";
import type { ListedChange } from "@spoor/history/listed";
import type { Message } from "./message.ts";
import type { Route } from "./route.ts";

/** A made-up change, in the route's own form. Its id is new each time, so that no receiver drops it as a repeat. */
export function sampleMessage(route: Route, now: number): Message {
  const change: ListedChange = {
    id: `spoor-test:${now}`,
    time: isoTime(now),
    cluster: "spoor-test",
    type: "update",
    inferred: false,
    apiVersion: "apps/v1",
    kind: "Deployment",
    namespace: "example",
    name: "sample",
    uid: randomUUID(),
    resourceVersion: "2",
    actor: { grade: "manager", kind: "unknown", manager: "spoor notify test" },
    fields: [{ path: "spec.replicas", before: 2, after: 3 }],
  };
  const hunks = diffHunks({ spec: { replicas: 2 } }, { spec: { replicas: 3 } });
  return route.destination.changeMessage({ ...route, publicUrl: undefined }, { ...change, hunks });
}
