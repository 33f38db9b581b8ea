import type { Coverage } from "@spoor/client/api-client";
import { MINUTE } from "@spoor/core/general/clock";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useParameters, useTitle } from "../app/location.ts";
import { api } from "../app/session.ts";
import { SearchBox } from "../parts/search-box.tsx";
import { Answer, Notice, Warnings } from "../parts/states.tsx";
import { ClusterCard } from "./cluster-card.tsx";

const KEYS = ["cluster", "namespace", "kind", "since", "until"] as const;

export function CoveragePage(): ReactNode {
  const filter = useParameters();
  const query = useQuery({
    queryKey: ["coverage", filter],
    queryFn: ({ signal }) => api().coverage(filter, { signal }),
    refetchInterval: MINUTE,
  });
  useTitle("Coverage");
  return (
    <div className="page">
      <header className="heading">
        <h1>Coverage</h1>
        <p className="meta">What was watched and when, and who is silent now.</p>
      </header>
      <SearchBox keys={KEYS} rest="cluster" placeholder="A cluster's name, or kind:secrets since:30d" />
      {query.isRefetchError && <Warnings warnings={[`This may be out of date: ${query.error.message}`]} />}
      <Answer to={query}>{(coverage) => <Clusters coverage={coverage} />}</Answer>
    </div>
  );
}

function Clusters({ coverage: { clusters, gaps, warnings } }: { coverage: Coverage }): ReactNode {
  if (clusters.length === 0) {
    return (
      <Notice title="No cluster to show">
        <p>
          Widen the search, or start recording with <code>spoor up</code> or <code>spoor collector</code>.
        </p>
      </Notice>
    );
  }
  const range = {
    from: Math.min(...clusters.map(({ from }) => Date.parse(from))),
    to: Math.max(...clusters.map(({ asOf }) => Date.parse(asOf))),
  };
  const silentFirst = clusters.toSorted(
    (a, b) => Number(b.state === "silent") - Number(a.state === "silent"),
  );
  return (
    <>
      {/* The gaps are the answer here, so they are not said twice. */}
      <Warnings warnings={warnings.filter((warning) => !/: (a gap|gaps) in /.test(warning))} />
      {silentFirst.map((one) => (
        <ClusterCard
          key={one.cluster}
          coverage={one}
          gaps={gaps.filter(({ cluster }) => cluster === one.cluster)}
          range={range}
        />
      ))}
    </>
  );
}
