const FORMAT = new Intl.NumberFormat("en-US");

export function formatCount(count: number): string {
  return FORMAT.format(count);
}

export function plural(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}
