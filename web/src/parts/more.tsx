import type { ReactNode } from "react";
import type { Pages } from "./queries.ts";
import { Failure, Loading } from "./states.tsx";

/** The foot of a list that comes in pages. */
export function More({ of: query }: { of: Pages<unknown> }): ReactNode {
  const more = (): void => void query.fetchNextPage();
  if (query.isFetchingNextPage) return <Loading />;
  if (query.error)
    return <Failure error={query.error} retry={query.isFetchNextPageError ? more : undefined} />;
  if (!query.hasNextPage) return null;
  return (
    <button className="button more" onClick={more}>
      Show more
    </button>
  );
}
