/** Lays late actors over the rows of a file of changes, so that no reader has to know of them. */
import type { ChangeGroup, ChangeTable } from "./change-table.ts";
import type { WhoGroup, WhoTable } from "./evidence-table.ts";
import type { TextColumn } from "./parquet/decode.ts";
import type { TableFile } from "./stored-file.ts";

type Place = { overlay: WhoGroup; row: number };

/** `overlays` are oldest first. Nothing is unpacked until one of their columns is read. */
export async function withOverlays(
  table: ChangeTable,
  overlays: readonly TableFile[],
  open: (overlay: TableFile) => Promise<WhoTable>,
): Promise<ChangeTable> {
  if (overlays.length === 0) return table;
  const groups = (await Promise.all(overlays.map(open))).flatMap((overlay) => overlay.groups);
  return { ...table, groups: table.groups.map((group) => overlaid(group, groups)) };
}

function overlaid(group: ChangeGroup, overlays: WhoGroup[]): ChangeGroup {
  let places: Map<number, Place> | undefined;
  const columns = new Map<string, TextColumn>();
  return group.withTexts((name) => {
    if (name !== "actor" && name !== "requestedBy" && name !== "request") return undefined;
    if (!columns.has(name)) columns.set(name, replaced(group, name, (places ??= placesOf(group, overlays))));
    return columns.get(name);
  });
}

/** For each row that has one, its latest overlay. */
function placesOf(group: ChangeGroup, overlays: WhoGroup[]): Map<number, Place> {
  const rows = new Map<number, number>();
  for (const [row, sequence] of group.numbers("sequence").entries()) rows.set(sequence, row);
  const places = new Map<number, Place>();
  for (const overlay of overlays) {
    const sequences = overlay.numbers("sequence");
    for (let row = 0; row < sequences.length; row++) {
      const target = rows.get(sequences[row]!);
      if (target !== undefined) places.set(target, { overlay, row });
    }
  }
  return places;
}

function replaced(
  group: ChangeGroup,
  name: "actor" | "requestedBy" | "request",
  places: Map<number, Place>,
): TextColumn {
  const stored = group.texts(name);
  if (places.size === 0) return stored;
  const sources = new Map<WhoGroup, TextColumn>();
  const known = new Map(stored.values.map((text, code) => [text, code]));
  const codes = stored.codes.slice();
  for (const [target, { overlay, row }] of places) {
    if (!sources.has(overlay)) sources.set(overlay, overlay.texts(name));
    const source = sources.get(overlay)!;
    const text = source.values[source.codes[row]!]!;
    if (!known.has(text)) known.set(text, known.size);
    codes[target] = known.get(text)!;
  }
  return { values: [...known.keys()], codes };
}
