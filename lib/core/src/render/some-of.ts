/** Names the first few, and counts the rest: `a, b, c and 4 more`. */
export function someOf(names: readonly string[], shown = 3): string {
  return someOfEach(names, String, shown);
}

/** The same, where a name is costly to make. Only those that are shown get one. */
export function someOfEach<T>(items: readonly T[], nameOf: (item: T) => string, shown = 3): string {
  const names = items
    .slice(0, shown)
    .map((item) => nameOf(item))
    .join(", ");
  return items.length > shown ? `${names} and ${items.length - shown} more` : names;
}
