import type { FieldChange } from "../changes/change.ts";
import { isJsonObject } from "../general/json.ts";
import { appendStep } from "../paths/path.ts";
import { isWithinBound } from "./list-fields.ts";

/**
 * The first label brings its whole mapping with it, and the last one takes it away. This gives each label, annotation
 * or key of `data` a field of its own, as it would have had beside others, unless that makes too many fields.
 */
export function byEntry(fields: readonly FieldChange[]): readonly FieldChange[] {
  const entries = fields.flatMap(entriesOf);
  return isWithinBound(entries) ? entries : fields;
}

function entriesOf(field: FieldChange): FieldChange[] {
  const { path, before, after } = field;
  const side = before === undefined ? "after" : after === undefined ? "before" : undefined;
  const mapping = side && field[side];
  if (!side || !isJsonObject(mapping) || !/(^|\.)(labels|annotations)$|^(data|binaryData)$/.test(path))
    return [field];
  return Object.entries(mapping).map(([key, value]) => ({ path: appendStep(path, key), [side]: value }));
}
