import type { Change, Gap } from "@spoor/core/changes/change";
import { isStatusOnly } from "@spoor/core/changes/folding";
import { SECOND } from "@spoor/core/general/clock";
import { describeActor, leadActor, VERBS } from "@spoor/core/render/actor";
import type { ReactNode } from "react";
import { setParameters } from "../app/location.ts";
import { GapBands } from "../parts/gap-bands.tsx";
import { Axis, placeOn, useTimeFormat } from "../parts/time.tsx";

/** Marks that are closer than the width over this would be drawn on each other. */
const SLOTS = 400;

/** An object's revisions on a time axis. The list beside it does the same for the keyboard. */
export function Life(props: { revisions: Change[]; chosen: string[]; gaps: Gap[] }): ReactNode {
  const { revisions, chosen, gaps } = props;
  const format = useTimeFormat();
  const [first, last] = [Date.parse(revisions.at(-1)!.time), Date.parse(revisions[0]!.time)];
  const margin = Math.max(SECOND, (last - first) / 30);
  const range = { from: first - margin, to: last + margin };

  const lookOf = (change: Change): string =>
    `${isStatusOnly(change.fields) ? "status" : change.type}${chosen.includes(change.id) ? " chosen" : ""}`;
  const slotOf = ({ time }: Change): number =>
    Math.round((SLOTS * (Date.parse(time) - first)) / (range.to - range.from));
  const marks = new Map(revisions.map((change) => [`${slotOf(change)} ${lookOf(change)}`, change]));

  return (
    <div className="life" aria-hidden>
      <div className="track">
        <GapBands gaps={gaps} range={range} />
        {[...marks.values()].map((change) => (
          <span
            key={change.id}
            className={`mark ${lookOf(change)}`}
            style={placeOn(range, Date.parse(change.time))}
            title={`${format.short(change.time)}: ${describeActor(leadActor(change))} ${VERBS[change.type]} it`}
            onClick={() => setParameters({ at: change.id })}
          />
        ))}
      </div>
      <Axis range={range} />
    </div>
  );
}
