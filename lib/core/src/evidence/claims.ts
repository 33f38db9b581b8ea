/**
 * A patch's claims are digests of the paths that it set, with list elements by their place in the result.
 * Values are not needed: whatever a request set has, in the revision that it returned, the value that it asked for.
 */
import { createHash } from "node:crypto";
import type { FieldChange } from "../changes/change.ts";
import { equalJson } from "../general/equal.ts";
import { isJsonObject, type Json, type JsonObject, own } from "../general/json.ts";
import { mergeKeyOf } from "../diff/merge-key.ts";
import { childOf, indexOf, labelOf, parsePath } from "../paths/path.ts";

const CLAIM_LENGTH = 5;
/** A larger patch keeps none, and so is weaker evidence. */
const MAX_CLAIMS = 400;
/** Stands for "which elements the list has", apart from what is in them. */
const MEMBERS = "\0members";

type Place = readonly string[];

export function claimsOfPatch(patch: Json, result: JsonObject): string {
  const places: Place[] = [];
  if (Array.isArray(patch))
    for (const operation of patch) places.push(...placesOfOperation(operation, result));
  else collect(result.kind === "Secret" ? withStringDataAsData(patch) : patch, result, [], places);
  return places.length > MAX_CLAIMS ? "" : [...new Set(places.map(claimOf))].join("");
}

/** The server moves a Secret's `stringData` into its `data`. */
function withStringDataAsData(patch: Json): Json {
  if (!isJsonObject(patch) || !isJsonObject(patch.stringData)) return patch;
  return { ...patch, data: { ...(isJsonObject(patch.data) && patch.data), ...patch.stringData } };
}

/** Whether the patch with these claims set everything that changed. */
export function claimsCover(claims: string, fields: readonly FieldChange[], object: JsonObject): boolean {
  const claimed = new Set(claims.match(new RegExp(`.{${CLAIM_LENGTH}}`, "g")));
  const has = (place: Place): boolean => claimed.has(claimOf(place));

  function coversAdded(place: Place, value: Json): boolean {
    if (has(place)) return true;
    if (typeof value !== "object" || value === null) return false;
    const children = Object.entries(value).filter(([key, child]) => !isFilledIn(key, child));
    return children.every(([key, child]) => coversAdded([...place, key], child));
  }

  // A mapping goes with its last key.
  function coversRemoved(place: Place, value: Json): boolean {
    if (has(place)) return true;
    if (!isJsonObject(value)) return has([...place, MEMBERS]);
    const children = Object.entries(value);
    return children.length > 0 && children.every(([key, child]) => coversRemoved([...place, key], child));
  }

  return (
    claimed.size > 0 &&
    fields.every(({ path, before, after, collapsed }) => {
      const place: string[] = [];
      let value: Json | undefined = object;
      const steps = parsePath(path);
      for (const [i, step] of steps.entries()) {
        if (has(place)) return true;
        if (typeof step !== "string" && after === undefined && i === steps.length - 1)
          return has([...place, MEMBERS]);
        place.push(
          typeof step === "string" ? step : String(indexOf(Array.isArray(value) ? value : [], step)),
        );
        value = childOf(value, step);
      }
      if (collapsed) return has(place);
      if (after === undefined) return coversRemoved(place, before!);
      if (Array.isArray(before)) return has(place) || has([...place, MEMBERS]);
      return coversAdded(place, after);
    })
  );
}

/** What the API server fills in when a container, port, probe or volume is added without it. */
const DEFAULTED = new Set([
  "apiVersion",
  "defaultMode",
  "failureThreshold",
  "imagePullPolicy",
  "nodePort",
  "periodSeconds",
  "protocol",
  "scheme",
  "successThreshold",
  "targetPort",
  "terminationMessagePath",
  "terminationMessagePolicy",
  "timeoutSeconds",
]);

function isFilledIn(key: string, value: Json): boolean {
  return value === null || DEFAULTED.has(key);
}

function claimOf(place: Place): string {
  return createHash("sha256").update(JSON.stringify(place)).digest("base64url").slice(0, CLAIM_LENGTH);
}

const LIST_DIRECTIVE = "$deleteFromPrimitiveList/";

/** A merge patch or a strategic one. The audit event does not say which. */
function collect(patch: Json, result: Json | undefined, place: Place, places: Place[]): void {
  if (Array.isArray(patch) && Array.isArray(result)) return collectList(patch, result, place, places);
  if (!isJsonObject(patch) || Array.isArray(result) || patch.$patch !== undefined) {
    places.push(place);
    return;
  }
  for (const [key, child] of Object.entries(patch)) {
    if (key.startsWith(LIST_DIRECTIVE)) places.push([...place, key.slice(LIST_DIRECTIVE.length), MEMBERS]);
    else if (key === "$retainKeys") places.push(place);
    else if (!key.startsWith("$"))
      collect(child, isJsonObject(result) ? own(result, key) : undefined, [...place, key], places);
  }
}

function collectList(patch: Json[], result: Json[], place: Place, places: Place[]): void {
  if (equalJson(patch, result)) {
    places.push(place);
    return;
  }
  const kept = patch.filter((item) => !isJsonObject(item) || item.$patch === undefined);
  if (kept.length < patch.length || !kept.every(isJsonObject)) places.push([...place, MEMBERS]);
  const key = mergeKeyOf(place.at(-1), kept, result);
  const positions = new Map(result.map((item, i) => [key && labelOf(item, key), i]));
  for (const [i, item] of kept.entries()) {
    const byPlace = kept.length === result.length ? i : undefined;
    const position = key === undefined ? byPlace : positions.get(labelOf(item, key));
    if (position !== undefined) collect(item, result[position], [...place, String(position)], places);
  }
}

/** One operation of a JSON patch. */
function placesOfOperation(operation: Json, result: JsonObject): Place[] {
  if (!isJsonObject(operation) || operation.op === "test") return [];
  const pointers = operation.op === "move" ? [operation.path, operation.from] : [operation.path];
  return pointers
    .filter((pointer) => typeof pointer === "string")
    .map((pointer) => {
      const place = pointer
        .split("/")
        .slice(1)
        .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
      // To add or remove an element moves the others, and such a patch always changes something.
      const parent = place.slice(0, -1);
      const holder = parent.reduce<Json | undefined>(
        (value, step) => childOf(value, Array.isArray(value) ? Number(step) : step),
        result,
      );
      const isElement = Array.isArray(holder) || (holder === undefined && /^\d+$/.test(place.at(-1) ?? ""));
      return isElement && operation.op !== "replace" ? parent : place;
    });
}
