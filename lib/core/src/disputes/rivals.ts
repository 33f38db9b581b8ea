/** Tells whether two writes came from different writers. Only what is known on both sides can prove that. */
import type { Actor } from "../changes/change.ts";

/** These put a whole manifest in place, and are what a pipeline runs. kubectl's other commands are typed by hand. */
const KUBECTL_WITH_MANIFEST = new Set(["kubectl-client-side-apply", "kubectl-replace"]);

/** Without evidence, a removal has no known writer, so it is never proof of a rival. */
export function areRivals(earlier: Actor, later: Actor): boolean {
  if (earlier.user && later.user && earlier.user !== later.user) return true;
  if (!earlier.manager || !later.manager || earlier.manager === later.manager) return false;
  if (!isKubectl(earlier.manager) || !isKubectl(later.manager)) return true;
  // Each of kubectl's commands has its own manager, so one person leaves many names behind. Only a manifest that
  // overwrites an edit by hand is worth telling, and not even that where evidence shows that one user did both.
  const isOneUser = earlier.user !== undefined && earlier.user === later.user;
  return (
    !isOneUser && KUBECTL_WITH_MANIFEST.has(later.manager) && !KUBECTL_WITH_MANIFEST.has(earlier.manager)
  );
}

function isKubectl(manager: string): boolean {
  return manager === "kubectl" || manager.startsWith("kubectl-");
}
