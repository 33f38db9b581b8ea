/** The questions that several views ask. */
import type { ChangeDetail, ChangePage } from "@spoor/client/api-client";
import {
  type InfiniteData,
  useInfiniteQuery,
  type UseInfiniteQueryResult,
  useQuery,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useEffect } from "react";
import type { Parameters } from "../app/links.ts";
import { api } from "../app/session.ts";

export type Pages<Page> = UseInfiniteQueryResult<InfiniteData<Page>>;

export function usePages<Page extends { items: unknown[]; next: string | null }>(
  queryKey: unknown[],
  ask: (cursor: string | undefined, signal: AbortSignal) => Promise<Page>,
): Pages<Page> {
  const query = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam, signal }) => ask(pageParam, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
  });
  // A request does a bounded amount of work, so an empty page does not mean that there is nothing.
  useNextPage(query, query.data?.pages.at(-1)?.items.length === 0);
  return query;
}

export function useNextPage(query: Pages<unknown>, isWanted: boolean): void {
  const { hasNextPage, isFetching, isError, fetchNextPage, data } = query;
  useEffect(() => {
    if (isWanted && hasNextPage && !isFetching && !isError) void fetchNextPage();
  }, [isWanted, hasNextPage, isFetching, isError, fetchNextPage, data]);
}

export function useChanges(filter: Parameters): Pages<ChangePage> {
  // The first page is small, to be on the screen soon.
  return usePages(["changes", filter], (cursor, signal) =>
    api().changes({ ...filter, cursor, limit: cursor ? 500 : 200 }, { signal }),
  );
}

export function useChange(id: string): UseQueryResult<ChangeDetail> {
  return useQuery({ queryKey: ["change", id], queryFn: ({ signal }) => api().change(id, { signal }) });
}
