import { CONCURRENCY } from "@spoor/archive/reader";
import type { TableFile } from "@spoor/archive/stored-file";
import type { ChangeFilter } from "@spoor/core/filter/filter";
import pMap from "p-map";
import type { ClusterHistory, SelectedRows } from "./cluster-history.ts";
import type { Fleet } from "./fleet.ts";
import { compileSelector, type Selector } from "./selector.ts";
import { textSearch } from "./text-search.ts";

export interface FleetFile {
  history: ClusterHistory;
  file: TableFile;
}

/** The part of a time range that one request covers. */
export interface ScanPlan {
  /** Latest first. */
  files: FleetFile[];
  since: number;
  until: number;
  /** How much time the whole range covers, as far as it is recorded. */
  spanMs: number;
  /** Set when the budget ran out: the `until` of what is left. */
  rest?: number;
}

/** Rows that one request may read: a few seconds' work when nothing is cached. */
const INDEX_BUDGET = 4_000_000;
const BODY_BUDGET = 500_000;

/** Cuts the range at the time where its files exceed the budget. It always covers some time, so paging ends. */
export async function planScan(
  fleet: Fleet,
  filter: ChangeFilter,
  options: { until?: number | undefined; budget?: number | undefined },
): Promise<ScanPlan> {
  const since = filter.since ?? -Infinity;
  const until = Math.min(filter.until ?? Infinity, options.until ?? Infinity);
  const budget = options.budget ?? (filter.text === undefined ? INDEX_BUDGET : BODY_BUDGET);
  const filesOf = async (history: ClusterHistory): Promise<FleetFile[]> =>
    (await history.files())
      .filter(({ minTime, maxTime }) => maxTime >= since && minTime <= until)
      .map((file) => ({ history, file }));
  const files = (await pMap(fleet.matching(filter), filesOf, { concurrency: CONCURRENCY })).flat();
  files.sort((a, b) => b.file.maxTime - a.file.maxTime);

  const latest = Math.min(until, files[0]?.file.maxTime ?? until);
  const earliest = filter.since ?? files.reduce((first, { file }) => Math.min(first, file.minTime), latest);
  const spanMs =
    files.length > 0 ? (filter.until ?? (filter.since === undefined ? latest : fleet.now)) - earliest : 0;
  let rows = 0;
  for (const { file } of files) {
    if (rows >= budget && file.maxTime < latest) {
      const rest = file.maxTime;
      return {
        files: files.filter((other) => other.file.maxTime > rest),
        since: rest + 1,
        until,
        spanMs,
        rest,
      };
    }
    rows += file.rows;
  }
  return { files, since, until, spanMs };
}

export async function selectFrom(files: FleetFile[], selector: Selector): Promise<SelectedRows[]> {
  return (await Promise.all(files.map(({ history, file }) => history.select(file, selector)))).flat();
}

/** Every row of the files that passes the filter. A few files are open at a time. */
export async function* scan(files: FleetFile[], filter: ChangeFilter): AsyncGenerator<SelectedRows> {
  const selector = compileSelector(filter);
  const withText = textSearch(filter.text);
  for (let start = 0; start < files.length; start += CONCURRENCY) {
    for (const selection of await selectFrom(files.slice(start, start + CONCURRENCY), selector))
      yield await withText(selection);
  }
}
