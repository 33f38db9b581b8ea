/** Keeps track of where the lines of an object's YAML stood, while blame walks back through its revisions. */
import { matchElements } from "@spoor/core/diff/match-elements";
import { ADDED, matchLines, UNMATCHED } from "@spoor/core/diff/match-lines";
import { equalJson } from "@spoor/core/general/equal";
import { isJsonObject, type Json } from "@spoor/core/general/json";
import { childOf, indexOf, type Path, type PathStep } from "@spoor/core/paths/path";
import type { Place as YamlPlace, YamlLine } from "@spoor/core/render/yaml";

/** A key of a mapping, an index in a list, or the number of a line in a string. */
type Place = string | number;

/** One value, with those of its lines that are still followed. */
interface Node {
  /** The numbers of its own lines: a whole scalar, or the heading above its parts. */
  lines: number[];
  isHeading: boolean;
  parts: Map<Place, Node> | undefined;
}

/** The lines that a step back has lost sight of. */
export interface Lost {
  /** The earlier revision does not have them. */
  added: number[];
  /** It has such lines, but too much was rewritten to tell whether they are the same ones. */
  unmatched: number[];
}

export class Trail {
  readonly #root = newNode();
  /** The revision in which the nodes' places hold. */
  #object: Json;

  constructor(object: Json, yaml: YamlLine[]) {
    this.#object = object;
    let node = this.#root;
    for (const [number, { place }] of yaml.entries()) {
      // The lines of a string follow its heading, and have no place of their own.
      if (place) (node = this.#nodeAt(place)).lines.push(number);
      else partOf(node, node.parts?.size ?? 0).lines.push(number);
    }
  }

  get isEmpty(): boolean {
    return isEmpty(this.#root);
  }

  /** Whether a change to this path can have set or moved a line that is still followed. */
  isTouchedBy(path: Path): boolean {
    let node: Node | undefined = this.#root;
    let value: Json | undefined = this.#object;
    for (const [depth, step] of path.entries()) {
      if (!node.isHeading) return true;
      const place = placeOf(value, step);
      const mayShiftOthers =
        typeof step === "number" || (typeof step === "object" && depth === path.length - 1);
      if (mayShiftOthers || place === -1) return true;
      [node, value] = [node.parts?.get(place), childOf(value, place)];
      if (!node) return false;
    }
    return true;
  }

  /** Finds each line in an earlier revision, and stops following those that are not there. */
  stepBack(earlier: Json): Lost {
    const lost: Lost = { added: [], unmatched: [] };
    follow(this.#root, this.#object, earlier, [], lost);
    this.#object = earlier;
    return lost;
  }

  /** Gives the lines that are still followed, and stops following them. */
  takeRemaining(): number[] {
    const lines: number[] = [];
    drain(this.#root, lines);
    return lines;
  }

  #nodeAt({ way }: YamlPlace): Node {
    return way ? partOf(this.#nodeAt(way.parent), way.at) : this.#root;
  }
}

function follow(node: Node, value: Json, earlier: Json | undefined, path: Place[], lost: Lost): void {
  if (equalJson(value, earlier)) return;
  if (!node.isHeading) return drain(node, lost.added);
  if (isJsonObject(value) && isJsonObject(earlier)) {
    for (const [key, part] of node.parts ?? []) {
      follow(part, childOf(value, key)!, childOf(earlier, key), [...path, key], lost);
      if (isEmpty(part)) node.parts!.delete(key);
    }
  } else if (Array.isArray(value) && Array.isArray(earlier)) {
    moveParts(node, matchElements(earlier, value, path), lost, (part, from, to) =>
      follow(part, value[from]!, earlier[to], [...path, from], lost),
    );
  } else if (typeof value === "string" && typeof earlier === "string") {
    // A string's heading, `|` or `|-`, says that it has lines, and whether the last one is ended.
    if (!earlier.includes("\n") || earlier.endsWith("\n") !== value.endsWith("\n"))
      lost.added.push(...node.lines.splice(0));
    if (node.parts?.size) moveParts(node, matchLines(linesIn(earlier), linesIn(value)), lost);
  } else drain(node, lost.added);
}

function moveParts(
  node: Node,
  sources: Int32Array,
  lost: Lost,
  followInside?: (part: Node, from: number, to: number) => void,
): void {
  const parts = node.parts ?? new Map<Place, Node>();
  let hasShifted = false;
  for (const [place, part] of parts) {
    const source = sources[place as number] ?? ADDED;
    if (source < 0) drain(part, source === UNMATCHED ? lost.unmatched : lost.added);
    else followInside?.(part, place as number, source);
    if (isEmpty(part)) parts.delete(place);
    else hasShifted ||= source !== place;
  }
  if (!hasShifted) return;
  node.parts = new Map();
  for (const [place, part] of parts) node.parts.set(sources[place as number]!, part);
}

function drain(node: Node, into: number[]): void {
  into.push(...node.lines.splice(0));
  for (const part of node.parts?.values() ?? []) drain(part, into);
  node.parts = undefined;
}

function linesIn(text: string): string[] {
  return (text.endsWith("\n") ? text.slice(0, -1) : text).split("\n");
}

/** -1 where a list has no such element. */
function placeOf(value: Json | undefined, step: PathStep): Place {
  return typeof step === "string" ? step : Array.isArray(value) ? indexOf(value, step) : -1;
}

function partOf(node: Node, place: Place): Node {
  node.isHeading = true;
  const parts = (node.parts ??= new Map<Place, Node>());
  return parts.get(place) ?? parts.set(place, newNode()).get(place)!;
}

function newNode(): Node {
  return { lines: [], isHeading: false, parts: undefined };
}

function isEmpty({ lines, parts }: Node): boolean {
  return lines.length === 0 && !parts?.size;
}
