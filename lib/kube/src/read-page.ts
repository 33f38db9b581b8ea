import type { JsonObject } from "@spoor/core/general/json";
import type { Resource } from "@spoor/core/objects/resource";
import { malformedAnswer } from "./api-error.ts";
import type { Page } from "./cluster-api.ts";
import { parseObject, readItem, versionIn } from "./read-item.ts";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_ARRAY = 0x5b;
const CLOSE_ARRAY = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Cuts a list into its items without parsing them, which keeps their bytes and costs a fraction as much. */
export function readPage(body: Buffer, resource: Resource): Page {
  const { envelope, texts } = splitList(body);
  const list = parseObject(envelope, "list");
  // Something that is not a list must never pass for an empty one.
  if (list.items !== null && !Array.isArray(list.items)) throw malformedAnswer("list");
  const rv = versionIn(list, "list");
  const next = (list.metadata as JsonObject).continue;
  return {
    rv,
    items: texts.map((text) => readItem(text, resource)),
    next: typeof next === "string" && next ? next : undefined,
  };
}

/** Gives each item on one line, and the list with its items left out. */
function splitList(body: Buffer): { envelope: string; texts: string[] } {
  const texts: string[] = [];
  let depth = 0;
  let keyStart = 0;
  let itemStart = 0;
  let itemsStart = 0;
  let itemsEnd = 0;
  let inItems = false;
  for (let i = 0; i < body.length; i++) {
    const byte = body[i];
    if (byte === QUOTE) {
      keyStart = i;
      for (i++; i < body.length && body[i] !== QUOTE; i++) if (body[i] === BACKSLASH) i++;
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      depth++;
      if (depth === 3) itemStart = i;
      if (
        depth === 2 &&
        byte === OPEN_ARRAY &&
        body.toString("latin1", keyStart, keyStart + 7) === '"items"'
      ) {
        inItems = true;
        itemsStart = i + 1;
      }
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      depth--;
      // A raw line break in JSON is always white space.
      if (inItems && depth === 2) texts.push(body.toString("utf8", itemStart, i + 1).replaceAll("\n", ""));
      if (inItems && depth === 1) {
        inItems = false;
        itemsEnd = i;
      }
    }
  }
  if (depth !== 0) throw malformedAnswer("list");
  return { envelope: body.toString("utf8", 0, itemsStart) + body.toString("utf8", itemsEnd), texts };
}
