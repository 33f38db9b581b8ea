import { createHider } from "@spoor/client/watch/live-change";
import { type IgnoreRules, withoutIgnored } from "@spoor/core/diff/ignore";
import type { KubeObject } from "@spoor/core/objects/object";
import { diffHunks, type Hunk } from "@spoor/core/render/hunks";
import { Snapshot } from "@spoor/core/objects/snapshot";

/** For objects that come from a live cluster, where a Secret's values are in the clear. */
export function diffLive(
  before: KubeObject | undefined,
  after: KubeObject | undefined,
  { ignore, showSecrets }: { ignore: IgnoreRules; showSecrets?: boolean },
): Hunk[] {
  const hide = createHider(showSecrets);
  const shown = (object: KubeObject): KubeObject =>
    withoutIgnored(hide(new Snapshot({ object }), object), ignore);
  return diffHunks(before && shown(before), after && shown(after));
}
