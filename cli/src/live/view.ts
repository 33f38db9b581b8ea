import type { FieldChange } from "@spoor/core/changes/change";
import { createIgnoreRules, DEFAULT_IGNORE_RULES, type IgnoreRules } from "@spoor/core/diff/ignore";
import { parseJsonPath } from "@spoor/core/paths/json-path";
import { isJsonObject, type Json, type JsonObject } from "@spoor/core/general/json";
import { mergeKeyOf } from "@spoor/core/diff/merge-key";
import type { KubeObject } from "@spoor/core/objects/object";
import {
  COVERED,
  enterElement,
  enterKey,
  mapChildren,
  parsePathPattern,
  type PathPattern,
  type ActivePatterns,
  rewrite,
  touches,
} from "@spoor/core/paths/path-pattern";
import { formatPath } from "@spoor/core/paths/path";

export interface ViewOptions {
  jsonpath?: string;
  show?: string[];
  hide?: string[];
  hideManaged: boolean;
}

/** The part of each object that the user asked to see. */
export interface View {
  /** What makes no field change. */
  ignore: IgnoreRules;
  /** Nothing, if nothing is left. */
  of(object: KubeObject): Json | undefined;
  /** The changed fields that lie in that part. */
  fieldsIn(fields: FieldChange[], object: KubeObject): FieldChange[];
}

const MANAGED_FIELDS = "metadata.managedFields";

/** In stalk's order: the JSONPath, then what to show, then what to hide. */
export function createView({ jsonpath, show = [], hide = [], hideManaged }: ViewOptions): View {
  const find = jsonpath ? parseJsonPath(jsonpath) : undefined;
  const [shown, hidden] = [show.map(parsePathPattern), hide.map(parsePathPattern)];
  const hidesManaged = hideManaged && ![jsonpath, ...show].some((path) => path?.includes("managedFields"));
  const managed = hidesManaged ? [{ paths: [MANAGED_FIELDS] }] : [];
  const noise = DEFAULT_IGNORE_RULES.map((rule) => ({
    ...rule,
    paths: rule.paths.filter((path) => path !== MANAGED_FIELDS),
  }));
  const rulesOf = (rules: typeof noise): IgnoreRules =>
    createIgnoreRules(rules, { cluster: "", defaults: false });
  // What is asked for by name is shown whole, bookkeeping included.
  const ofPart = rulesOf(managed);
  const ofWhole = show.length > 0 ? ofPart : rulesOf([...noise, ...managed]);

  function filter(value: Json | undefined): Json | undefined {
    if (!isJsonObject(value)) return value;
    const kept = shown.length > 0 ? pick(value, shown) : value;
    return kept === undefined ? undefined : without(kept, hidden);
  }

  return {
    ignore: find ? ofPart : rulesOf([...(show.length > 0 ? [] : noise), ...managed, { paths: hide }]),
    of(object) {
      const match = find?.(without(object, ofPart.patternsFor(object)) ?? {})[0];
      return filter(match ? match.value : without(object, ofWhole.patternsFor(object)));
    },
    fieldsIn(fields, object) {
      const base = find?.(object)[0]?.path ?? [];
      const wanted: PathPattern[] = base.length > 0 ? [parsePathPattern(formatPath(base))] : shown;
      return wanted.length > 0
        ? fields.filter(({ path }) => wanted.some((one) => touches(one, path)))
        : fields;
    },
  };
}

function without(value: Json, patterns: ActivePatterns): Json | undefined {
  return rewrite(value, patterns, () => undefined);
}

/** Keeps what the patterns cover, and the way to it. As in stalk, a path that meets a scalar keeps it. */
function pick(value: Json, active: ActivePatterns, isElement = false): Json | undefined {
  if (active === COVERED) return value;
  if (active.length === 0) return undefined;
  if (typeof value !== "object" || value === null) return value;
  const kept = mapChildren(value, (child, at) =>
    typeof at === "string"
      ? pick(child, enterKey(active, at))
      : pick(child, enterElement(active, at, child), true),
  );
  if (Object.keys(kept as object).length === 0) return undefined;
  // An image is no use without the name of its container.
  const key = isElement && isJsonObject(value) ? mergeKeyOf(undefined, [value]) : undefined;
  return key === undefined ? kept : { [key]: (value as JsonObject)[key]!, ...(kept as JsonObject) };
}
