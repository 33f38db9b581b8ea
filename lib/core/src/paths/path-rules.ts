import { globsMatcher, listOf, termsMatcher } from "../general/glob.ts";
import { isJsonPath, parseJsonPath } from "./json-path.ts";
import type { Json } from "../general/json.ts";
import { kindMatcher, type TypeMeta } from "../objects/kinds.ts";
import type { KubeObject } from "../objects/object.ts";
import { type FoundStep, parsePathPattern, type PathPattern } from "./path-pattern.ts";
import { childOf, type Path } from "./path.ts";

/** Some paths in some objects: an `ignore` or a `redact` rule. A selector that is left out matches all. */
export interface PathRule {
  cluster?: string | string[] | undefined;
  kind?: string | string[] | undefined;
  namespace?: string | string[] | undefined;
  name?: string | string[] | undefined;
  paths: string[];
}

/** A pattern, or a JSONPath, which stands for whatever it finds in an object. */
export type RulePath = PathPattern | ((object: Json) => PathPattern[]);

export function parseRulePath(text: string): RulePath {
  if (!isJsonPath(text)) return parsePathPattern(text);
  const find = parseJsonPath(text);
  return (object) => {
    const paths = find(object).map(({ path }) => path);
    if (paths.length === 0) return [];
    if (paths.some((path) => path.length === 0)) return [parsePathPattern("*")];
    const tree = emptyTree();
    for (const path of paths) addTo(tree, object, path);
    return [tree];
  };
}

function emptyTree(): FoundStep & PathPattern {
  return { type: "found", below: new Map(), next: undefined };
}

function addTo({ below }: FoundStep, parent: Json, [step, ...rest]: Path): void {
  const child = childOf(parent, step!)!;
  const name = typeof step === "string" ? step : child;
  if (rest.length === 0) return void below.set(name, undefined);
  if (!below.has(name)) below.set(name, emptyTree());
  const subtree = below.get(name);
  // Without one, the child was found whole, which covers this path too.
  if (subtree) addTo(subtree, child, rest);
}

interface CompiledRule {
  /** Absent when the rule holds for every object of its kinds. */
  selects: ((object: KubeObject) => boolean) | undefined;
  paths: RulePath[];
}

/** The rules for one type of object. */
export class TypeRules {
  readonly #fixed: PathPattern[] = [];
  readonly #varying: CompiledRule[] = [];

  constructor(rules: CompiledRule[]) {
    for (const rule of rules) {
      const patterns = rule.paths.filter((path) => typeof path !== "function");
      if (rule.selects || patterns.length < rule.paths.length) this.#varying.push(rule);
      else this.#fixed.push(...patterns);
    }
  }

  get isEmpty(): boolean {
    return this.#fixed.length === 0 && this.#varying.length === 0;
  }

  /** Whether any rule is about this object, even if its paths find nothing there. */
  selects(object: KubeObject): boolean {
    return this.#fixed.length > 0 || this.#varying.some((rule) => rule.selects?.(object) ?? true);
  }

  /** The patterns for one or more revisions of an object. */
  patternsFor(...revisions: KubeObject[]): readonly PathPattern[] {
    if (this.#varying.length === 0) return this.#fixed;
    const found = this.#varying
      .filter(({ selects }) => !selects || revisions.some(selects))
      .flatMap((rule) => rule.paths)
      .flatMap((path) => (typeof path === "function" ? revisions.flatMap((one) => path(one)) : path));
    return [...this.#fixed, ...found];
  }
}

/** More types than any real cluster has; it only keeps an odd import from growing the cache for ever. */
const MAX_CACHED_TYPES = 10_000;

/** Compiles a cluster's rules into a look-up by type. Throws on a bad path. */
export function compileRules(rules: readonly PathRule[], cluster: string): (type: TypeMeta) => TypeRules {
  const compiled = rules
    .filter((rule) => globsMatcher(listOf(rule.cluster))(cluster))
    .map((rule) => {
      const isNamespace = globsMatcher(listOf(rule.namespace));
      const isName = globsMatcher(listOf(rule.name));
      const selects = ({ metadata }: KubeObject): boolean =>
        isNamespace(metadata.namespace ?? "") && isName(metadata.name);
      return {
        isKind: termsMatcher(listOf(rule.kind), kindMatcher),
        selects: rule.namespace === undefined && rule.name === undefined ? undefined : selects,
        paths: rule.paths.map(parseRulePath),
      };
    });
  const byKind = new Map<string, Map<string, TypeRules>>();
  let size = 0;
  return (type) => {
    const known = byKind.get(type.kind)?.get(type.apiVersion);
    if (known) return known;
    if (++size % MAX_CACHED_TYPES === 0) byKind.clear();
    const found = new TypeRules(compiled.filter((rule) => rule.isKind(type)));
    byKind.set(
      type.kind,
      (byKind.get(type.kind) ?? new Map<string, TypeRules>()).set(type.apiVersion, found),
    );
    return found;
  };
}
