/** The candidate that `text` is most likely a slip for, in any letter case, if one is close enough. */
export function nearest(text: string, candidates: Iterable<string>): string | undefined {
  const typed = text.toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.min(4, Math.max(1, Math.floor(typed.length / 3))) + 1;
  let completion: string | undefined;
  for (const candidate of candidates) {
    if (!candidate) continue;
    const known = candidate.toLowerCase();
    if (typed.length >= 3 && known.startsWith(typed)) completion ??= candidate;
    if (Math.abs(known.length - typed.length) >= bestDistance) continue;
    const distance = editDistance(typed, known);
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best ?? completion;
}

/** A hint that names the nearest candidate, or else the fallback. */
export function didYouMean(text: string, candidates: Iterable<string>, fallback: string): string {
  const suggestion = nearest(text, candidates);
  return suggestion === undefined ? fallback : `Did you mean "${suggestion}"?`;
}

/** What a user typed, quoted and cut short for a message. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

/** Two swapped neighbours count as one edit, since that is the commonest slip. */
function editDistance(a: string, b: string): number {
  let older: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, j) => j);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const replace = previous[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row.push(Math.min(replace, previous[j]! + 1, row[j - 1]! + 1, swapped ? older[j - 2]! + 1 : Infinity));
    }
    [older, previous] = [previous, row];
  }
  return previous[b.length]!;
}
