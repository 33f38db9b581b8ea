import { equalJson } from "@spoor/core/general/equal";
import { BOOKKEEPING, withoutIgnored } from "@spoor/core/diff/ignore";
import { ownersOf } from "@spoor/core/attribution/manager";
import type { KubeObject } from "@spoor/core/objects/object";
import { parsePath, type Path, valueAt } from "@spoor/core/paths/path";
import { type YamlLine, yamlLines } from "@spoor/core/render/yaml";
import type { ChangeRef, ObjectRef } from "./entry.ts";
import type { Fleet } from "./fleet.ts";
import { findObject } from "./one-object.ts";
import { type Fact, originsOf } from "./origins.ts";
import { type Reach, reachOf } from "./reach.ts";
import { momentOf, type ObjectQuery } from "./state.ts";

export interface BlameQuery extends ObjectQuery {
  /** A time, or the id of a change. By default, now. */
  at?: string | undefined;
}

export interface BlameLine {
  text: string;
  path: string;
  /** The id of the change that last set it: a key of `changes`. */
  change?: string;
  /** For a line that is older than the history: who owns it, by the oldest managedFields. `time` is that tool's last write by then. */
  owner?: { manager: string; time?: string };
}

export interface Blame extends Reach, ObjectRef {
  uid: string;
  /** Set when this is the object as it last was. */
  deleted?: ChangeRef;
  lines: BlameLine[];
  changes: Record<string, ChangeRef>;
}

/** Who last set each line of an object's YAML. */
export async function blameObject(fleet: Fleet, query: BlameQuery): Promise<Blame> {
  const filter = fleet.filter(query);
  const moment = await momentOf(fleet, "at", query.at);
  const found = await findObject(fleet, filter, moment);
  const latest = (found.type === "delete" && (await found.previous())) || found;
  const object = await latest.object();
  const yaml = yamlLines(withoutIgnored(object, BOOKKEEPING));
  const facts = factsOf(yaml, object);
  const origins = await originsOf(latest, facts);
  // Whoever edits one line of a file comes to own all of it, so the owners are those from before any recorded edit.
  const oldest = origins.size < facts.length ? await (await latest.first()).object() : object;

  const changes: Blame["changes"] = {};
  const lines = yaml.map(({ text, path }, i): BlameLine => {
    const origin = origins.get(facts[i]!);
    if (!origin) return { text, path, owner: ownerIn(oldest, facts[i]!.path) };
    changes[origin.id] ??= origin.changeRef();
    return { text, path, change: origin.id };
  });
  const ref = latest.objectRef();
  const scope = fleet.filter({ ...query, namespace: ref.namespace, cluster: undefined });
  const reach = await reachOf(fleet, { ...scope, until: query.at ? moment.time : undefined }, [
    fleet.cluster(ref.cluster),
  ]);
  const deleted = found.type === "delete" ? found.changeRef() : undefined;
  return { ...ref, uid: latest.text("uid"), deleted, lines, changes, ...reach };
}

/** An element of a list without keys may have had another place, and such a list is owned whole. */
function ownerIn(object: KubeObject, path: Path): BlameLine["owner"] {
  const position = path.findIndex((step) => typeof step === "number");
  return ownersOf(object, position < 0 ? path : path.slice(0, position))[0];
}

/** What each line says. */
function factsOf(yaml: YamlLine[], object: KubeObject): Fact[] {
  // The lines of a string, in each revision that has it. A config file can have thousands.
  const linesOf = new Map<string, Set<string>>();
  const hasLine = (text: unknown, line: string): boolean =>
    typeof text === "string" &&
    (linesOf.get(text) ?? linesOf.set(text, new Set(text.split("\n"))).get(text)!).has(line);
  let stringLines: string[] = [];

  return yaml.map((line, i): Fact => {
    const previous = yaml[i - 1];
    const path = parsePath(line.path);
    const value = valueAt(object, path);
    if (previous?.path === line.path) {
      const text = stringLines.pop() ?? "";
      return { path, isDeep: false, holdsIn: (earlier) => hasLine(valueAt(earlier, path), text) };
    }
    const isMultiline = typeof value === "string" && yaml[i + 1]?.path === line.path;
    if (isMultiline) stringLines = value.split("\n").reverse();
    if (isMultiline || (typeof value === "object" && value !== null && Object.keys(value).length > 0)) {
      return { path, isDeep: false, holdsIn: (earlier) => valueAt(earlier, path) !== undefined };
    }
    if (typeof path.at(-1) !== "number")
      return { path, isDeep: true, holdsIn: (earlier) => equalJson(valueAt(earlier, path), value) };
    // An argument that only moved down its list was not set again.
    const holdsIn = (earlier: KubeObject): boolean => {
      const list = valueAt(earlier, path.slice(0, -1));
      return Array.isArray(list) && list.some((item) => equalJson(item, value));
    };
    return { path, isDeep: true, holdsIn };
  });
}
