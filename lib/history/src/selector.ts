/** Runs a change filter over the index columns. Each test runs once for each distinct value, not for each row. */
import type { ChangeGroup } from "@spoor/archive/change-table";
import type { TextColumn } from "@spoor/archive/parquet/decode";
import type { Actor, ChangeType } from "@spoor/core/changes/change";
import type { ChangeFilter } from "@spoor/core/filter/filter";

export type Facets = Partial<
  Pick<
    ChangeFilter,
    "namespace" | "kind" | "name" | "labels" | "type" | "actor" | "paths" | "since" | "until"
  >
>;

/** Keeps the rows that pass. It reuses the memory of `rows`. */
export type Selector = (group: ChangeGroup, rows: Uint16Array) => Uint16Array;

export type TextName = Parameters<ChangeGroup["texts"]>[0];

export function allRows({ length }: ChangeGroup): Uint16Array {
  const rows = new Uint16Array(length);
  for (let row = 0; row < length; row++) rows[row] = row;
  return rows;
}

export function compileSelector(facets: Facets): Selector {
  const { namespace, kind, name, labels, type, actor, paths, since = -Infinity, until = Infinity } = facets;
  // The most selective come first, so that later columns often stay packed.
  const steps = [
    kind && byTexts(["apiVersion", "kind"], (apiVersion, text) => kind({ apiVersion, kind: text })),
    namespace && byTexts(["namespace"], namespace),
    name && byTexts(["name"], name),
    actor &&
      byTexts(
        ["actor", "requestedBy"],
        remembering((made, asked) => actor(JSON.parse(made) as Actor, parseOptional<Actor>(asked))),
      ),
    (since > -Infinity || until < Infinity) && byRange("time", since, until),
    type && byTexts(["type"], (text) => type(text as ChangeType)),
    paths &&
      byTexts(
        ["paths"],
        remembering((text) => paths(parseOptional<string[]>(text) ?? [])),
      ),
    labels &&
      byTexts(
        ["labels"],
        remembering((text) => labels(parseOptional<Record<string, string>>(text) ?? {})),
      ),
  ];
  return chained(...steps.filter((step) => typeof step === "function"));
}

export function chained(...steps: Selector[]): Selector {
  return (group, rows) => steps.reduce((left, step) => (left.length > 0 ? step(group, left) : left), rows);
}

/** Both ends are included. */
export function byRange(column: "time" | "sequence", low: number, high: number): Selector {
  return (group, rows) => {
    const values = group.numbers(column);
    let kept = 0;
    for (const row of rows) if (values[row]! >= low && values[row]! <= high) rows[kept++] = row;
    return rows.subarray(0, kept);
  };
}

const PASSES = 1;
const FAILS = 2;

export function byTexts(
  columns: [TextName] | [TextName, TextName],
  test: (a: string, b: string) => boolean,
): Selector {
  return (group, rows) => {
    const a = group.texts(columns[0]);
    const b: TextColumn | undefined = columns[1] && group.texts(columns[1]);
    const width = b?.values.length ?? 1;
    const verdicts = new Uint8Array(a.values.length * width);
    let kept = 0;
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i]!;
      const first = a.codes[row]!;
      const second = b ? b.codes[row]! : 0;
      const pair = first * width + second;
      verdicts[pair] ||= test(a.values[first]!, b?.values[second] ?? "") ? PASSES : FAILS;
      if (verdicts[pair] === PASSES) rows[kept++] = row;
    }
    return rows.subarray(0, kept);
  };
}

// Labels can be as many as objects.
const MAX_REMEMBERED = 20_000;

/** The same few actors and paths occur in every file, so each is parsed once in a query. */
export function remembering<T>(compute: (a: string, b: string) => T): (a: string, b: string) => T {
  const known = new Map<string, T>();
  return (a, b) => {
    const key = b ? `${a}\n${b}` : a;
    let value = known.get(key);
    if (value === undefined) {
      value = compute(a, b);
      if (known.size < MAX_REMEMBERED) known.set(key, value);
    }
    return value;
  };
}

export function parseOptional<T>(json: string): T | undefined {
  return json ? (JSON.parse(json) as T) : undefined;
}
