/**
 * Which tool made a change, from managedFields. A write takes over each field whose value it sets, so the
 * owner afterwards is the writer. An entry's time is weaker proof: it has whole seconds, the scale
 * subresource has none, and it also moves with writes that the ignore rules kept out of the history.
 */
import type { ChangeType, FieldChange } from "../changes/change.ts";
import { SECOND } from "../general/clock.ts";
import { diffObjects } from "../diff/diff.ts";
import { createIgnoreRules } from "../diff/ignore.ts";
import { claimsOn, isWhole, type ManagedEntry, managedEntriesOf } from "./field-owners.ts";
import { equalJson } from "../general/equal.ts";
import { isJsonObject, type Json, own } from "../general/json.ts";
import type { KubeObject } from "../objects/object.ts";
import { formatPath, parsePath, type PathStep, valueAt } from "../paths/path.ts";

export interface Write {
  type: ChangeType;
  before?: KubeObject | undefined;
  after: KubeObject;
  fields: readonly FieldChange[];
  inferred: boolean;
  /** When `after` was seen. Give it if writes to ignored fields may lie between `before` and this one. */
  seenAt?: number | undefined;
}

/** One write has one author, so a few of its fields are enough to find it, and to notice a stale owner. */
const FIELDS_TO_CHECK = 3;
/** Finding a field's owner walks its list, so tracing every field of a rewritten list would be quadratic. */
const MAX_TRACED_FIELDS = 100;

/** `undefined` when in doubt. A delete leaves no trace in managedFields, and a baseline is nobody's write. */
export function managerOf({ type, before, after, fields, inferred, seenAt }: Write): string | undefined {
  if (type === "create") return soleManager(managedEntriesOf(after).filter((entry) => !entry.subresource));
  if (type !== "update" || fields.some(({ path }) => path === "metadata.deletionTimestamp")) return undefined;
  const isTooMany = areTooMany(fields);
  if (inferred && isTooMany) return undefined;
  const writers: ManagedEntry[] = [];
  let checked = 0;
  const traced = isTooMany
    ? fields.filter((field) => field.after !== undefined).slice(0, MAX_TRACED_FIELDS)
    : fields;
  for (const field of traced) {
    const owners = writersOf(after, field);
    // An inferred change may hold several writes, so every field has to be accounted for.
    if (inferred && owners.length === 0) return undefined;
    writers.push(...owners);
    if (!inferred && owners.length > 0 && ++checked === FIELDS_TO_CHECK) break;
  }
  if (writers.length > 0) return soleManager(writers);
  if (!before || fields.length === 0 || isTooMany) return undefined;
  const remover = removerOf(before, after, fields);
  if (!remover || seenAt === undefined) return remover?.manager;
  return isStampedAt(remover, seenAt) && !madeIgnoredEdit(remover, before, after, fields)
    ? remover.manager
    : undefined;
}

/** Who owns a field. `time` is that manager's latest write to any of its fields. */
export function ownersOf(
  object: KubeObject,
  path: string | readonly PathStep[],
): { manager: string; time?: string }[] {
  return claimsOn(object, typeof path === "string" ? parsePath(path) : path).map(
    ({ entry: { manager, time } }) => (typeof time === "string" ? { manager, time } : { manager }),
  );
}

function areTooMany(fields: readonly FieldChange[]): boolean {
  return fields.length > MAX_TRACED_FIELDS || fields.some(({ collapsed }) => collapsed);
}

function soleManager(entries: ManagedEntry[]): string | undefined {
  const manager = entries[0]?.manager;
  return entries.every((entry) => entry.manager === manager) ? manager : undefined;
}

function writersOf(object: KubeObject, { path, before, after }: FieldChange): ManagedEntry[] {
  return writersAt(object, parsePath(path), before, after);
}

function writersAt(
  object: KubeObject,
  path: PathStep[],
  before: Json | undefined,
  after: Json | undefined,
): ManagedEntry[] {
  if (after === undefined) return [];
  if (isJsonObject(before) && isJsonObject(after)) {
    // The field is collapsed. What has stayed inside it keeps its owners, so only a value that was set can tell.
    const key = Object.keys(after).find((one) => !equalJson(own(before, one), after[one]));
    return key === undefined ? [] : writersAt(object, [...path, key], own(before, key), after[key]);
  }
  let claims = claimsOn(object, path);
  if (Array.isArray(before) && Array.isArray(after)) {
    // Whoever removes or reorders members owns nothing for it: those that remain keep their owners.
    const isAtomic = after.length > 0 && claims.every(({ set }) => isWhole(set));
    if (!isAtomic) {
      const old = new Set<Json>(before);
      const added = after.findIndex((member) => typeof member !== "object" && !old.has(member));
      claims = added < 0 ? [] : claimsOn(object, [...path, added]);
    }
  }
  return claims.map(({ entry }) => entry);
}

const LAST_APPLIED = ["metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"];

/** Only an apply leaves proof of a removal. After any other, the entry that shrinks is the victim's. */
function removerOf(
  before: KubeObject,
  after: KubeObject,
  fields: readonly FieldChange[],
): ManagedEntry | undefined {
  const paths = fields.map((field) => parsePath(field.path));
  const [oldManifest, newManifest] = [lastAppliedOf(before), lastAppliedOf(after)];
  const wasDropped = (path: PathStep[]): boolean =>
    valueAt(oldManifest, path) !== undefined && valueAt(newManifest, path) === undefined;
  if (newManifest !== undefined && paths.every(wasDropped)) {
    const appliers = claimsOn(after, LAST_APPLIED).map(({ entry }) => entry);
    const applier = soleManager(appliers);
    // A newcomer who wrote only the annotation, as `kubectl apply set-last-applied` does, has removed nothing.
    const ownedBefore = [LAST_APPLIED, ...paths].flatMap((path) => claimsOn(before, path));
    return ownedBefore.some(({ entry }) => entry.manager === applier) ? appliers[0] : undefined;
  }
  const owners = paths.map((path) => claimsOn(before, path).map(({ entry }) => entry));
  const owner = owners[0]?.[0];
  if (owner?.operation !== "Apply" || !owners.every((all) => all.length === 1 && all[0] === owner))
    return undefined;
  const now = managedEntriesOf(after).find(
    (entry) =>
      entry.manager === owner.manager &&
      entry.operation === "Apply" &&
      entry.subresource === owner.subresource,
  );
  return now?.time !== undefined && now.time !== owner.time ? now : undefined;
}

/** An entry's time is rounded down to a second, and a watch may lag by two more. */
const MAX_STAMP_AGE_MS = 3 * SECOND;

/** An entry that is older, or far ahead by another clock, may show an earlier apply that removed nothing. */
function isStampedAt({ time }: ManagedEntry, seenAt: number): boolean {
  const age = typeof time === "string" ? seenAt - Date.parse(time) : Number.NaN;
  return age >= -SECOND && age <= MAX_STAMP_AGE_MS;
}

const SET_BY_ANY_WRITE = createIgnoreRules(
  [
    {
      paths: [
        "metadata.resourceVersion",
        "metadata.generation",
        "metadata.managedFields",
        formatPath(LAST_APPLIED),
      ],
    },
  ],
  { cluster: "", defaults: false },
);

/** Whether the applier has also changed a field that the history leaves out, which would explain its new time. */
function madeIgnoredEdit(
  { manager }: ManagedEntry,
  before: KubeObject,
  after: KubeObject,
  fields: readonly FieldChange[],
): boolean {
  const differences = diffObjects(before, after, SET_BY_ANY_WRITE);
  if (areTooMany(differences)) return true;
  const isRecorded = (one: FieldChange): boolean =>
    fields.some((field) => field.path === one.path && equalJson(field.before, one.before));
  const isAppliers = ({ path }: FieldChange): boolean =>
    [before, after].some((object) => ownersOf(object, path).some((owner) => owner.manager === manager));
  return differences.some((one) => !isRecorded(one) && isAppliers(one));
}

function lastAppliedOf(object: KubeObject): Json | undefined {
  const text = valueAt(object, LAST_APPLIED);
  try {
    return typeof text === "string" ? (JSON.parse(text) as Json) : undefined;
  } catch {
    // It was redacted, or somebody wrote something else there.
    return undefined;
  }
}
