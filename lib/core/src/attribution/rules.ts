/** What ties a request to a change. A rule of a lower rank outweighs all of higher ones. */
export const RULES = {
  created: { rank: 0, says: "the request carries the uid that the server gave the new object" },
  replaced: { rank: 0, says: "the request named the version that it replaced, and returned this one" },
  reviewed: {
    rank: 1,
    says: "the webhook reviewed this very content as a replacement of the version before",
  },
  returned: { rank: 1, says: "the request returned this version, and set every field that changed" },
  deleted: { rank: 1, says: "the request deleted the object with this uid" },
  released: { rank: 1, says: "the request removed the last finalizer" },
  evicted: { rank: 1, says: "the request evicted the Pod, and left its condition on it" },
  bound: { rank: 1, says: "the request bound the Pod to this node" },
  consistent: { rank: 2, says: "the request fits this version, but its time or content does not prove it" },
  "in-flight": { rank: 2, says: "the request was writing to this object at that time" },
  "during-gap": { rank: 2, says: "the request wrote to this object while it was not watched" },
} as const;

export type Rule = keyof typeof RULES;

/** Rules up to this rank give `exact`. */
export const EXACT_RANK = 1;

/** An archive may have been written by a later version, with more rules. */
export function describeRule(rule: string): string {
  return Object.hasOwn(RULES, rule) ? RULES[rule as Rule].says : rule;
}
