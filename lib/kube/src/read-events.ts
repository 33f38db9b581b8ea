import { isJsonObject, parseJson, stringifyJson } from "@spoor/core/general/json";
import type { Resource } from "@spoor/core/objects/resource";
import { ApiError, malformedAnswer } from "./api-error.ts";
import type { WatchEvent } from "./cluster-api.ts";
import { parseObject, readItem, versionIn } from "./read-item.ts";

const NEWLINE = 0x0a;
const ENVELOPE = /^\{"type":"(ADDED|MODIFIED|DELETED)","object":(?=\{)/;

/** Gives the events that each chunk completes. A last line that is cut short is dropped: resuming repeats it. */
export async function* readEvents(
  chunks: AsyncIterable<Buffer>,
  resource: Resource,
): AsyncGenerator<WatchEvent[]> {
  let partial: Buffer[] = [];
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
        if (line) events.push(readEvent(line, resource));
      }
    } catch (error) {
      if (events.length > 0) yield events;
      throw error;
    }
    if (start < chunk.length) partial.push(chunk.subarray(start));
    if (events.length > 0) yield events;
  }
}

function readEvent(line: string, resource: Resource): WatchEvent {
  const match = ENVELOPE.exec(line);
  if (match && line.endsWith("}}")) return changeOf(match[1]!, line.slice(match[0].length, -1), resource);
  const { type, object } = parseObject(line, "watch event");
  if (!isJsonObject(object)) throw malformedAnswer("watch event");
  if (type === "BOOKMARK") return { type, rv: versionIn(object, "bookmark") };
  if (type === "ERROR") throw new ApiError(typeof object.code === "number" ? object.code : 500, object);
  // An aggregated API need not lay out its events as Go does.
  const exact = parseJson(line) as { object: typeof object };
  return changeOf(type, stringifyJson(exact.object), resource);
}

function changeOf(type: unknown, text: string, resource: Resource): WatchEvent {
  const { key, rv, snapshot } = readItem(text, resource);
  if (!rv || (type !== "ADDED" && type !== "MODIFIED" && type !== "DELETED"))
    throw malformedAnswer("watch event");
  return { type, key, rv, snapshot };
}
