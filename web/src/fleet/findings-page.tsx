import { describeWithoutUser } from "@spoor/core/render/coverage";
import type { ReactNode } from "react";
import { useParameters, useTitle } from "../app/location.ts";
import { More } from "../parts/more.tsx";
import { SearchBox } from "../parts/search-box.tsx";
import { Answer, Hint, Notice, Warnings } from "../parts/states.tsx";
import { FindingCard, useFindings } from "./finding-card.tsx";

const KEYS = ["cluster", "namespace", "kind", "name", "labels", "actor", "path", "since", "until"] as const;

export function FindingsPage(): ReactNode {
  const query = useFindings(useParameters());
  useTitle("Findings");
  return (
    <div className="page">
      <header className="heading">
        <h1>Findings</h1>
        <p className="meta">Fights over a field, edits that were undone, and deletions that are stuck.</p>
      </header>
      <SearchBox keys={KEYS} rest="name" placeholder="An object's name, or namespace:shop since:1d" />
      <Answer to={query}>
        {({ pages }) => {
          const findings = pages.flatMap(({ items }) => items);
          const withoutUser = pages.reduce((sum, page) => sum + (page.withoutUser ?? 0), 0);
          return (
            <>
              <Warnings
                warnings={[
                  ...pages[0]!.warnings,
                  ...(withoutUser > 0 ? [describeWithoutUser(withoutUser)] : []),
                ]}
              />
              {findings.map((finding, index) => (
                <FindingCard key={index} finding={finding} />
              ))}
              {findings.length === 0 && !query.hasNextPage && (
                <Notice title="Nothing was found">
                  <Hint text={pages[0]!.hint ?? "The timeline shows every change."} />
                </Notice>
              )}
              <More of={query} />
            </>
          );
        }}
      </Answer>
    </div>
  );
}
