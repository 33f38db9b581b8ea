import type { Gap } from "@spoor/core/changes/change";
import type { ReactNode } from "react";
import { outagesOf } from "./outages.ts";
import type { Range } from "./time-format.ts";
import { placeOn } from "./time.tsx";

/** Hatches the gaps over whatever is drawn on that range. */
export function GapBands({ gaps, range }: { gaps: readonly Gap[]; range: Range }): ReactNode {
  return outagesOf(gaps)
    .filter(({ from, to }) => to >= range.from && from <= range.to)
    .map(({ cluster, reason, from, to }, index) => (
      <span
        key={index}
        className="gap"
        style={placeOn(range, from, to)}
        title={`Gap in ${cluster}: ${reason}`}
      />
    ));
}
