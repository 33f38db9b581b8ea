import type { ClusterCoverage } from "@spoor/client/api-client";
import type { Gap } from "@spoor/core/changes/change";
import { printable } from "@spoor/core/general/printable";
import { formatDuration } from "@spoor/core/render/duration";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { clusterLink } from "../app/links.ts";
import { GapBands } from "../parts/gap-bands.tsx";
import { plural } from "../parts/numbers.ts";
import { outagesOf, scopeName } from "../parts/outages.ts";
import type { Range } from "../parts/time-format.ts";
import { Axis, placeOn, Time, useTimeFormat } from "../parts/time.tsx";

const LOOKS: Record<string, string> = {
  recording: "good",
  watched: "good",
  receiving: "good",
  gap: "warn",
  silent: "bad",
  forbidden: "bad",
  failing: "bad",
};

export function ClusterCard(props: { coverage: ClusterCoverage; gaps: Gap[]; range: Range }): ReactNode {
  const { coverage, gaps, range } = props;
  const { cluster, state, from, asOf, scopes, evidence, writesInGaps } = coverage;
  const { short } = useTimeFormat();
  return (
    <section className="card coverage" aria-label={cluster}>
      <header>
        <h2>
          <Link href={clusterLink(cluster)}>{printable(cluster)}</Link>
        </h2>
        <State state={state} />
        {coverage.sharesName && <span className="tag bad">two clusters are sending under this name</span>}
        <span className="grow" />
        <span className="dim">
          {state === "imported" ? "Ends" : "Last heard from"} <Time value={asOf} />
        </span>
      </header>
      <div className="span" aria-hidden>
        <div className="track">
          <span className="watched" style={placeOn(range, Date.parse(from), Date.parse(asOf))} />
          <GapBands gaps={gaps} range={range} />
        </div>
        <Axis range={range} />
      </div>
      {[...new Set(scopes.map((scope) => scope.state))].map((scopeState) => {
        const alike = scopes.filter((scope) => scope.state === scopeState);
        const lines = alike.map(({ since, message, ...scope }) =>
          [scopeName(scope), since && `since ${short(since)}`, message].filter(Boolean).join(" · "),
        );
        return (
          <Entry key={scopeState} state={scopeState} title={plural(alike.length, "scope")} lines={lines} />
        );
      })}
      {evidence.map(({ source, state: sourceState, lastAt }) => (
        <Entry
          key={source}
          state={sourceState}
          title={`Evidence from ${source}${lastAt ? `, last at ${short(lastAt)}` : ""}`}
        />
      ))}
      {outagesOf(gaps)
        .reverse()
        .map((outage, index) => {
          const end =
            outage.to === Infinity
              ? "now"
              : `${short(outage.to)} (${formatDuration(outage.to - outage.from)})`;
          const title = `${short(outage.from)} – ${end} · ${plural(outage.scopes.length, "scope")} · ${outage.reason}`;
          return <Entry key={index} state="gap" title={title} lines={outage.scopes} />;
        })}
      {writesInGaps.length > 0 && (
        <Entry
          state="evidence"
          title={`${plural(writesInGaps.length, "write")} inside the gaps`}
          lines={writesInGaps.map(
            ({ time, user, verb, name = "*", ...scope }) =>
              `${short(time)} · ${user} · ${verb} ${name} · ${scopeName(scope)}`,
          )}
        />
      )}
    </section>
  );
}

function State({ state }: { state: string }): ReactNode {
  return <span className={`tag ${LOOKS[state] ?? ""}`}>{printable(state)}</span>;
}

function Entry({ state, title, lines }: { state: string; title: string; lines?: string[] }): ReactNode {
  // A fleet has tens of thousands of scopes, so they enter the page only when they are asked for.
  const [isOpen, setOpen] = useState(false);
  const label = (
    <>
      <State state={state} /> {printable(title)}
    </>
  );
  if (!lines) return <p className="entry">{label}</p>;
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="entry">{label}</summary>
      <ul>{isOpen && lines.map((line, index) => <li key={index}>{printable(line)}</li>)}</ul>
    </details>
  );
}
