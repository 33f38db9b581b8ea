import editDistance from "damerau-levenshtein";

/** Comparing two texts takes memory in the square of their length, and no name is this long. */
const MAX_COMPARED_LENGTH = 1000;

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
    if (known.length > MAX_COMPARED_LENGTH || Math.abs(known.length - typed.length) >= bestDistance) continue;
    // Two swapped neighbours count as one edit, since that is the commonest slip.
    const distance = editDistance(typed, known).steps;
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
