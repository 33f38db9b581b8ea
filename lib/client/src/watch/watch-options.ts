import type { Notice } from "./notice.ts";
import type { Selection } from "./selection.ts";

export interface WatchOptions extends Selection {
  /** Skips the objects that exist at the start. */
  changesOnly?: boolean | undefined;
  /** Gives the values of Secrets, and not fingerprints of them. */
  showSecrets?: boolean | undefined;
  /** Waits for a kind that the cluster does not serve yet, which is otherwise an error. */
  waitForKind?: boolean | undefined;
  onNotice?: ((notice: Notice) => void) | undefined;
  /** Ends the iteration. */
  signal?: AbortSignal | undefined;
}
