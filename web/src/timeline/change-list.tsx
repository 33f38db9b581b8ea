import { defaultRangeExtractor, useVirtualizer } from "@tanstack/react-virtual";
import {
  type ReactNode,
  useCallback,
  useEffect,
  useEffectEvent,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { navigate } from "wouter/use-browser-location";
import { useKeys } from "../app/keys.ts";
import { changeLink } from "../app/links.ts";
import { More } from "../parts/more.tsx";
import { type Pages, useNextPage } from "../parts/queries.ts";
import { ChangeRow, toggleRow } from "./change-row.tsx";
import type { Group } from "./fold.ts";

const ROW_HEIGHT_PX = 33;
/** The next page is asked for this many rows before it is needed. */
const LEAD_ROWS = 20;

export function ChangeList(props: {
  groups: Group[];
  open: string[];
  unfolded: string[];
  pages: Pages<unknown>;
}): ReactNode {
  const { groups, open, unfolded, pages } = props;
  const rows = useMemo(
    () =>
      groups.flatMap((group) => [
        { change: group.change, group, isNested: false },
        // A link may open a change that is folded away.
        ...group.folded
          .filter(({ id }) => unfolded.includes(group.change.id) || open.includes(id))
          .map((change) => ({
            change,
            group,
            isNested: true,
          })),
      ]),
    [groups, open, unfolded],
  );
  const [currentId, setCurrentId] = useState(open.at(-1));
  const current = useMemo(() => rows.findIndex(({ change }) => change.id === currentId), [rows, currentId]);

  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]!.change.id, [rows]),
    estimateSize: () => ROW_HEIGHT_PX,
    overscan: 10,
    // The current row and its neighbours stay in the page wherever it is scrolled to, so that they can take the focus.
    rangeExtractor: useCallback(
      (range: Parameters<typeof defaultRangeExtractor>[0]) =>
        [...new Set([...defaultRangeExtractor(range), current - 1, current, current + 1])]
          .filter((index) => index >= 0 && index < range.count)
          .sort((a, b) => a - b),
      [current],
    ),
  });
  const items = list.getVirtualItems();
  useNextPage(pages, (list.range?.endIndex ?? 0) >= rows.length - LEAD_ROWS);

  // When changes arrive above, someone who has scrolled down keeps the rows that they are reading.
  const top = useRef(rows[0]?.change.id);
  useLayoutEffect(() => {
    const arrived = rows.findIndex(({ change }) => change.id === top.current);
    if (arrived > 0 && scroller.current!.scrollTop > 0)
      scroller.current!.scrollTop += list.measurementsCache[arrived]!.start;
    top.current = rows[0]?.change.id;
  }, [rows, list]);

  const focus = (index: number): void =>
    scroller.current?.querySelector<HTMLElement>(`[data-index="${index}"] .cells`)?.focus();
  const showOpenRow = useEffectEvent(() => current > 0 && list.scrollToIndex(current, { align: "center" }));
  useEffect(() => void showOpenRow(), []);
  const row = rows[current];
  useKeys({
    j: () => focus(current + 1),
    k: () => focus(current - 1),
    o: () => row && navigate(changeLink(row.change.id)),
    x: () => row && toggleRow("unfold", row.group.change.id),
  });

  return (
    <div className="changes" ref={scroller}>
      {/* Rows are in the flow, so one that opens pushes the rest down at once, before it has been measured. */}
      <ol aria-label="Changes" style={{ minHeight: list.getTotalSize() }}>
        {items.map(({ key, index, start }, place) => {
          const { change, group, isNested } = rows[index]!;
          return (
            <li
              key={key}
              data-index={index}
              ref={list.measureElement}
              style={{ marginTop: start - (items[place - 1]?.end ?? 0) }}
              onFocus={() => setCurrentId(change.id)}
            >
              <ChangeRow
                change={change}
                group={isNested ? undefined : group}
                isNested={isNested}
                isOpen={open.includes(change.id)}
                isUnfolded={unfolded.includes(change.id)}
              />
            </li>
          );
        })}
      </ol>
      <More of={pages} />
    </div>
  );
}
