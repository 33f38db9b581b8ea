import { isJsonObject, type JsonObject, parseJson, stringifyJson } from "@spoor/core/general/json";
import type { Resource } from "@spoor/core/objects/resource";
import { ApiError, malformedAnswer } from "./api-error.ts";
import type { WatchEvent } from "./cluster-api.ts";
import { parseObject, readItem, versionIn } from "./read-item.ts";

const NEWLINE = 0x0a;
/** etcd refuses an object of over 1.5 MiB by default, and JSON's escapes can make that six times as long. */
export const MAX_EVENT_BYTES = 64 << 20;
/** How Go starts an event. It writes no field after the object, so the object can be cut out unparsed. */
const ENVELOPE = /^\{"type":"(ADDED|MODIFIED|DELETED)","object":(?=\{)/;

/** Gives the events that each chunk completes. A last line that is cut short is dropped: resuming repeats it. */
export async function* readEvents(
  chunks: AsyncIterable<Buffer>,
  resource: Resource,
): AsyncGenerator<WatchEvent[]> {
  let partial: Buffer[] = [];
  let partialBytes = 0;
  for await (const chunk of chunks) {
    const events: WatchEvent[] = [];
    let start = 0;
    try {
      for (let end; (end = chunk.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
        const line =
          partial.length > 0
            ? Buffer.concat([...partial, chunk.subarray(start, end)]).toString()
            : chunk.toString("utf8", start, end);
        partial = [];
        partialBytes = 0;
        if (line.trim()) events.push(readEvent(line, resource));
      }
    } catch (error) {
      if (events.length > 0) yield events;
      throw error;
    }
    if (start < chunk.length) partial.push(chunk.subarray(start));
    partialBytes += chunk.length - start;
    if (events.length > 0) yield events;
    if (partialBytes > MAX_EVENT_BYTES)
      throw malformedAnswer(`watch event, of over ${MAX_EVENT_BYTES >> 20} MiB`);
  }
}

function readEvent(line: string, resource: Resource): WatchEvent {
  const match = ENVELOPE.exec(line);
  if (match && line.endsWith("}}")) return changeOf(match[1]!, line.slice(match[0].length, -1), resource);
  const event = parseObject(line, "watch event");
  const { type, object } = event;
  if (!isJsonObject(object)) throw malformedAnswer("watch event");
  if (type === "BOOKMARK") return { type, rv: versionIn(object, "bookmark") };
  if (type === "ERROR") throw new ApiError(typeof object.code === "number" ? object.code : 500, object);
  return changeOf(type, objectTextIn(line, event), resource);
}

/** An aggregated API need not lay out its events as Go does. */
function objectTextIn(line: string, event: JsonObject): string {
  if (Object.keys(event).length > 2) return stringifyJson((parseJson(line) as JsonObject).object);
  // Beside the type, the object is all that has braces. Cutting it out works however deeply it is nested.
  const inside = line.trim().slice(1, -1);
  return inside.slice(inside.indexOf("{"), inside.lastIndexOf("}") + 1);
}

function changeOf(type: unknown, text: string, resource: Resource): WatchEvent {
  const { key, rv, snapshot } = readItem(text, resource);
  if (!rv || (type !== "ADDED" && type !== "MODIFIED" && type !== "DELETED"))
    throw malformedAnswer("watch event");
  return { type, key, rv, snapshot };
}
