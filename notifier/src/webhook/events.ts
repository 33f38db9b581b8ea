/** One CloudEvent for each change, and for each alert. */
import type { Change } from "@spoor/core/changes/change";
import { isoTime } from "@spoor/core/general/clock";
import { stringifyJson } from "@spoor/core/general/json";
import type { Alert } from "../alerts.ts";
import { headlineOf } from "../headline.ts";
import type { Message } from "../message.ts";
import { linkTo, type RouteSettings } from "../route-settings.ts";

// The most that every CloudEvents intermediary must forward.
const MAX_EVENT_BYTES = 64 << 10;
const MAX_PATHS = 100;

export function changeEvent(route: RouteSettings, change: Change): Message {
  const { id, time, cluster, type, kind, namespace, name, fields } = change;
  const envelope = {
    specversion: "1.0",
    id,
    source: sourceOf(cluster),
    type: `dev.spoor.change.${type}`,
    time,
    datacontenttype: "application/json",
  };
  const subject = [kind, namespace, name].filter(Boolean).join("/");
  const url = linkTo(route, id);
  const paths = fields.slice(0, MAX_PATHS).map(({ path }) => ({ path }));
  const payloads = [
    { ...envelope, subject, data: { ...change, url } },
    { ...envelope, subject, data: { ...change, url, fields: paths, truncated: true } },
    { ...envelope, data: { id, time, cluster, type, url, truncated: true } },
  ];
  const firstThatFits = payloads.findIndex(
    (payload) => Buffer.byteLength(stringifyJson(payload)) <= MAX_EVENT_BYTES,
  );
  return { id, summary: headlineOf(change), payloads: payloads.slice(firstThatFits) };
}

export function alertEvent({ id, kind, cluster, text }: Alert, now: number): Message {
  const event = {
    specversion: "1.0",
    id,
    source: sourceOf(cluster),
    type: `dev.spoor.alert.${kind}`,
    time: isoTime(now),
    datacontenttype: "application/json",
  };
  return { id, summary: text, payloads: [{ ...event, data: { kind, cluster, text } }] };
}

function sourceOf(cluster: string | undefined): string {
  return cluster === undefined ? "/spoor" : `/spoor/clusters/${encodeURIComponent(cluster)}`;
}
