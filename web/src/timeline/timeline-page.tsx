import { listOf } from "@spoor/core/general/glob";
import { describeWithoutUser } from "@spoor/core/render/coverage";
import { type ReactNode, useMemo } from "react";
import { Link } from "wouter";
import { linkTo, type Parameters, parseParameters } from "../app/links.ts";
import { useParameters, useTitle } from "../app/location.ts";
import { More } from "../parts/more.tsx";
import { useChanges } from "../parts/queries.ts";
import { Answer, Hint, Notice, Warnings } from "../parts/states.tsx";
import { ChangeList } from "./change-list.tsx";
import { Facets } from "./facets.tsx";
import { foldChanges, type Group } from "./fold.ts";
import { Histogram } from "./histogram.tsx";
import { Toolbar } from "./toolbar.tsx";
import { useLive } from "./use-live.ts";
import { useStats } from "./use-stats.ts";

export function TimelinePage(): ReactNode {
  // All the rest goes to the server, which refuses a misspelt key rather than widen the answer.
  const { open, unfold, live, fold, ...rest } = useParameters();
  const search = linkTo("", rest);
  const filter = useMemo(() => parseParameters(search), [search]);
  const query = useChanges(filter);
  const pages = query.data?.pages;
  // Counting reads the whole range, and would hold up the first rows.
  const enabled = pages !== undefined;
  const stats = useStats(filter, { enabled });
  const { changes, trouble } = useLive(filter, pages, live === "true");
  const groups = useMemo(
    (): Group[] =>
      fold === "false"
        ? changes.map((change) => ({ change, folded: [], relation: "follow-on" }))
        : foldChanges(changes, filter),
    [changes, fold, filter],
  );
  const rows = useMemo(() => ({ open: listOf(open), unfolded: listOf(unfold) }), [open, unfold]);
  useTitle("Timeline");

  const withoutUser = pages?.reduce((sum, page) => sum + (page.withoutUser ?? 0), 0);
  const warnings = [
    trouble,
    stats.error && enabled && `The counts could not be loaded: ${stats.error.message}`,
    ...(pages?.[0]?.warnings ?? []),
    withoutUser && describeWithoutUser(withoutUser),
  ].filter((warning) => typeof warning === "string");

  return (
    <div className="timeline">
      <h1 className="unseen">Timeline</h1>
      <Toolbar />
      <Facets filter={filter} enabled={enabled} />
      <div className="results">
        {(enabled || !query.error) && <Histogram filter={filter} stats={stats.data} />}
        <Warnings warnings={warnings} />
        <Answer to={query}>
          {() => {
            if (groups.length > 0) return <ChangeList key={search} groups={groups} {...rows} pages={query} />;
            if (query.hasNextPage) return <More of={query} />;
            return <Empty filter={filter} hint={pages?.[0]?.hint} isLive={live === "true"} />;
          }}
        </Answer>
      </div>
    </div>
  );
}

function Empty({
  filter,
  hint,
  isLive,
}: {
  filter: Parameters;
  hint: string | undefined;
  isLive: boolean;
}): ReactNode {
  const isFiltered = Object.keys(filter).length > 0;
  return (
    <Notice title={isFiltered ? "No change matches" : "No change to show"}>
      <Hint text={hint?.replace("--type baseline", "type:baseline")} />
      {isLive && <p>New changes will appear here as they happen.</p>}
      <Link className="button" href={isFiltered ? "/" : "/coverage"}>
        {isFiltered ? "Clear the filters" : "See what is being watched"}
      </Link>
    </Notice>
  );
}
