import type { Catalog } from "../catalog.ts";
import type { EditableHead, Head } from "../head.ts";

// A restart of the API server adds one for each type.
const MAX_GAPS_IN_HEAD = 200;

export function hasManyGaps({ gaps, stops = [] }: Head): boolean {
  return gaps.length + stops.length > MAX_GAPS_IN_HEAD;
}

/** Moves the closed gaps and the stops to the catalog, so that the head stays small. */
export function moveGaps(head: EditableHead, catalog: Catalog): void {
  catalog.gaps.push(...head.gaps.splice(0));
  if (head.stops) (catalog.stops ??= []).push(...head.stops);
  head.stops = undefined;
}
