import { SpoorError } from "@spoor/core/general/errors";
import { isJsonObject, type Json, type JsonObject, parseJson, setOwn } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { childOf, formatPath, labelOf, type Match, parsePath, type Path } from "@spoor/core/paths/path";
import { didYouMean, quoted } from "@spoor/core/general/suggest";
import { splitAssignment } from "../assignment.ts";

export interface Assignment {
  path: Path;
  /** `null` removes the field, or the entry of a list. */
  value: Json;
  /** A value that was typed bare, such as `80`, and so is text if its field holds text. */
  bare?: string;
}

/** Takes `path=value`. The value is JSON if it can be, and otherwise text. */
export function parseAssignment(text: string): Assignment {
  const [written, bare] = splitAssignment(text);
  const path = parsePath(written);
  if (bare === undefined) {
    throw new SpoorError("invalid", `${quoted(text)} has no value`, {
      hint: "Write PATH=VALUE, such as spec.replicas=3. The value null removes a field.",
    });
  }
  try {
    const value = parseJson(bare);
    return value === null || typeof value === "string" ? { path, value } : { path, value, bare };
  } catch {
    return { path, value: bare };
  }
}

/**
 * A JSON Patch that makes the assignments. It can address an entry only by position, so it first tests that the
 * entry is still there. A writer who changes anything else does not disturb it, and loses nothing.
 */
export function operationsFor(object: KubeObject, assignments: readonly Assignment[]): JsonObject[] {
  const draft = structuredClone(object);
  return assignments.flatMap((assignment) => assign(draft, assignment));
}

function assign(draft: KubeObject, assignment: Assignment): JsonObject[] {
  const { path } = assignment;
  const operations: JsonObject[] = [];
  let parent: Json = draft;
  let pointer = "";
  for (const [depth, step] of path.entries()) {
    const [here, rest] = [path.slice(0, depth), path.slice(depth + 1)];
    const at: string | number = typeof step === "string" ? step : positionIn(parent, step, here);
    if (typeof at === "string" && !isJsonObject(parent)) throw notAMapping(parent, here);
    const child: Json | undefined = childOf(parent, at);
    pointer += `/${escaped(String(at))}`;
    if (typeof step === "object") {
      operations.push({
        op: "test",
        path: `${pointer}/${escaped(step.key)}`,
        value: childOf(child, step.key)!,
      });
    }
    if (rest.length > 0 && child !== undefined && child !== null) {
      parent = child;
      continue;
    }

    const value = valueFor(assignment, child);
    if (value === null) {
      if (child === undefined || rest.length > 0) return [];
      if (Array.isArray(parent)) parent.splice(at as number, 1);
      else delete (parent as JsonObject)[at];
      return [...operations, { op: "remove", path: pointer }];
    }
    const whole = rest.reduceRight<Json>((inner, key, i) => {
      if (typeof key === "string") return { [key]: inner };
      throw new SpoorError("not-found", `there is no list at ${formatPath(path.slice(0, depth + 1 + i))}`, {
        hint: "Check the path, or set the whole list as JSON.",
      });
    }, value);
    // No test can say that a mapping is still absent, and adding it would replace one that has just been made.
    const version = draft.metadata.resourceVersion;
    if (rest.length > 0 && version)
      operations.push({ op: "replace", path: "/metadata/resourceVersion", value: version });
    setOwn(parent as JsonObject, String(at), structuredClone(whole));
    return [...operations, { op: typeof at === "number" ? "replace" : "add", path: pointer, value: whole }];
  }
  return operations;
}

/** These hold a number or a text, such as `8080` or `http`, and mean something else by each. */
const INT_OR_STRING = /^(port|targetPort|maxSurge|maxUnavailable|minAvailable)$/;
const TEXT_MAPS = /^(labels|annotations|matchLabels|nodeSelector|data|stringData)$/;

function valueFor({ path, value, bare }: Assignment, current: Json | undefined): Json {
  const isAt = (index: number, names: RegExp): boolean => {
    const step = path.at(index);
    return typeof step === "string" && names.test(step);
  };
  const holdsText =
    (typeof current === "string" && !isAt(-1, INT_OR_STRING)) ||
    (isAt(-2, TEXT_MAPS) && (current === undefined || typeof current === "string"));
  return bare !== undefined && holdsText ? bare : value;
}

function positionIn(list: Json, step: number | Match, path: Path): number {
  const [where, wanted] = [formatPath(path) || "the object", formatPath([step])];
  if (!Array.isArray(list)) throw new SpoorError("invalid", `${where} is not a list, so it has no ${wanted}`);
  if (typeof step === "number") {
    if (step < list.length) return step;
    throw new SpoorError("not-found", `${where} has no entry ${wanted}`, {
      hint: `It has ${list.length}, counted from 0.`,
    });
  }
  const labels = list.map((entry) => labelOf(entry, step.key));
  const position = labels.indexOf(step.value);
  if (position < 0) {
    const known = labels.filter((label) => label !== undefined);
    const fallback = known.length > 0 ? `There are: ${known.join(", ")}.` : `No entry has a ${step.key}.`;
    throw new SpoorError("not-found", `${where} has no entry ${wanted}`, {
      hint: didYouMean(step.value, known, fallback),
    });
  }
  if (labels.lastIndexOf(step.value) === position) return position;
  throw new SpoorError("invalid", `${where} has more than one entry ${wanted}`, {
    hint: "Choose one by another key, or by its position.",
  });
}

function notAMapping(value: Json, path: Path): SpoorError {
  const where = formatPath(path);
  return Array.isArray(value)
    ? new SpoorError("invalid", `${where} is a list`, {
        hint: `Choose an entry: ${where}[0] or ${where}[name=...].`,
      })
    : new SpoorError("invalid", `${where} is a single value, with no fields in it`);
}

function escaped(token: string): string {
  return token.replaceAll("~", "~0").replaceAll("/", "~1");
}
