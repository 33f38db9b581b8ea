import type { JsonObject } from "@spoor/core/general/json";
import { JsonScanner, OPEN_BRACKET } from "@spoor/core/general/json-scanner";
import type { Resource } from "@spoor/core/objects/resource";
import { malformedAnswer } from "./api-error.ts";
import type { Page } from "./cluster-api.ts";
import { parseObject, readItem, versionIn } from "./read-item.ts";

/** The list is at level 1, and its array of items at level 2. */
const ITEM_LEVEL = 3;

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
  const scanner = new JsonScanner();
  const texts: string[] = [];
  let itemStart = 0;
  let itemsStart = 0;
  let itemsEnd = 0;
  let inItems = false;
  for (let at = -1; (at = scanner.nextBracket(body, at + 1, ITEM_LEVEL)) >= 0;) {
    const { depth, lastString } = scanner;
    if (!inItems) {
      const opensField = depth === ITEM_LEVEL - 1 && body[at] === OPEN_BRACKET;
      inItems = opensField && body.toString("latin1", lastString, lastString + 7) === '"items"';
      if (inItems) itemsStart = at + 1;
    } else if (depth === ITEM_LEVEL) {
      itemStart = at;
    } else if (depth === ITEM_LEVEL - 1) {
      // A raw line break in JSON is always white space.
      texts.push(body.toString("utf8", itemStart, at + 1).replaceAll("\n", ""));
    } else {
      inItems = false;
      itemsEnd = at;
    }
  }
  if (scanner.depth !== 0) throw malformedAnswer("list");
  return { envelope: body.toString("utf8", 0, itemsStart) + body.toString("utf8", itemsEnd), texts };
}
