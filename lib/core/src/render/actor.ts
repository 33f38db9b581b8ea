import type { Actor, Change } from "../change.ts";

/** Whom people ask about: for a delete, who requested it rather than who removed the last finalizer. */
export function leadActor({ actor, requestedBy }: Pick<Change, "actor" | "requestedBy">): Actor {
  return requestedBy && requestedBy.grade !== "unknown" ? requestedBy : actor;
}

/** The best name there is, which the `actor` filter takes back. */
export function actorName({ user, candidates, manager }: Actor): string {
  return user ?? candidates?.join(" or ") ?? manager ?? "unknown";
}

/** The name, with all that qualifies it. A tool never reads as a person, nor a guess as a fact. */
export function describeActor(actor: Actor): string {
  const { grade, as, session } = actor;
  const notes = [
    session,
    as && `as ${as}`,
    (grade === "likely" || grade === "ambiguous") && grade,
    grade === "manager" && "tool",
  ].filter(Boolean);
  return notes.length > 0 ? `${actorName(actor)} (${notes.join(", ")})` : actorName(actor);
}

export const VERBS: Record<Change["type"], string> = {
  baseline: "first saw",
  create: "created",
  update: "updated",
  delete: "deleted",
};

/** `Deployment shop/web`. */
export function describeObject({
  kind,
  namespace,
  name,
}: {
  kind: string;
  namespace?: string | undefined;
  name: string;
}): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}
