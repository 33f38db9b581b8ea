/** Something about a watch that is not a change. */
export interface Notice {
  /**
   * - `away`, `back`: the watch was lost, and has resumed.
   * - `skipped`: a part of what was asked for cannot be watched.
   * - `waiting`: a kind is not served yet.
   * - `ready`: all that exists has been listed, and whatever follows is a change.
   * - `fight`: two managers keep overwriting each other in one field.
   * - `finalizers`: a deletion is held.
   */
  type: "away" | "back" | "skipped" | "waiting" | "ready" | "fight" | "finalizers";
  message: string;
}

export type Notify = (notice: Notice) => void;
