import { plural } from "../general/plural.ts";

/** What to say when no page of a drift has an item. "No drift" is a claim, made only if all that matched was compared. */
export function driftVerdict(pages: readonly { compared?: number; uncompared?: number }[]): {
  title: string;
  detail?: string;
} {
  // An older server does not count.
  if (pages.some(({ compared }) => compared === undefined)) return { title: "No difference was found" };
  const total = (key: "compared" | "uncompared"): number => pages.reduce((sum, page) => sum + page[key]!, 0);
  if (total("compared") === 0) return { title: "Nothing was compared" };
  if (total("uncompared") === 0)
    return { title: "No drift", detail: `Compared ${plural(total("compared"), "object")}.` };
  return {
    title: "No difference in what could be compared",
    detail: `${plural(total("uncompared"), "object")} could not be compared in full.`,
  };
}
