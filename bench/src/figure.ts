/** One row of the table. A time or a size means little alone, so most stand beside a baseline from the same run. */
export interface Figure {
  measure: string;
  value: number;
  unit: string;
  baseline?: { name: string; value: number } | undefined;
  /** The most that the value, or its ratio to the baseline, should be. */
  goal?: { value: number } | { ratio: number } | undefined;
}

export function formatFigures(figures: readonly Figure[]): string {
  const rows = figures.map(({ measure, value, unit, baseline, goal }) => {
    const ratio = baseline && value / baseline.value;
    const isMet =
      goal && ("ratio" in goal ? ratio !== undefined && ratio <= goal.ratio : value <= goal.value);
    const limit = goal && ("ratio" in goal ? `${rounded(goal.ratio)}×` : `${rounded(goal.value)} ${unit}`);
    const verdict = goal && "ratio" in goal && !baseline ? "not compared" : isMet ? "met" : "**missed**";
    return [
      measure,
      `${rounded(value)} ${unit}`,
      baseline ? `${baseline.name}: ${rounded(baseline.value)}` : "",
      ratio === undefined ? "" : `${rounded(ratio)}×`,
      goal ? `${limit}, ${verdict}` : "",
    ];
  });
  const table = [
    ["Measure", "Spoor", "Baseline", "Ratio", "Goal"],
    ["---", "--:", "---", "--:", "---"],
    ...rows,
  ];
  return table.map((cells) => `| ${cells.join(" | ")} |\n`).join("");
}

function rounded(value: number): string {
  return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}
