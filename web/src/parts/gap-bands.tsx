import type { Gap } from "@spoor/core/changes/change";
import { joinGaps, type Outage } from "@spoor/core/changes/outage";
import { describeOutage } from "@spoor/core/render/coverage";
import type { ReactNode } from "react";
import type { Range } from "./time-format.ts";
import { placeOn } from "./time.tsx";

/** Hatches the gaps over whatever is drawn on that range. */
export function GapBands({ gaps, range }: { gaps: readonly Gap[]; range: Range }): ReactNode {
  return <OutageBands outages={joinGaps(gaps)} range={range} />;
}

export function OutageBands({ outages, range }: { outages: readonly Outage[]; range: Range }): ReactNode {
  return outages.map((outage, index) => {
    const [from, to] = [Date.parse(outage.from), outage.to === null ? Infinity : Date.parse(outage.to)];
    if (to < range.from || from > range.to) return null;
    return (
      <span
        key={index}
        className={outage.mayHaveMissed ? "gap" : "gap harmless"}
        style={placeOn(range, from, to)}
        title={`In ${outage.cluster}, ${describeOutage(outage)}`}
      />
    );
  });
}
