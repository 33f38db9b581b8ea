import { createHider } from "@spoor/client/watch/live-change";
import { withoutIgnored } from "@spoor/core/ignore";
import { equalJson } from "@spoor/core/equal";
import type { KubeObject } from "@spoor/core/object";
import { formatHunks } from "@spoor/core/render/format-hunks";
import { diffHunks } from "@spoor/core/render/hunks";
import { Snapshot } from "@spoor/core/snapshot";
import { PATCH_BOOKKEEPING, type PatchResult } from "@spoor/kube/patch/patch";
import { kubectlName } from "./object-printer.ts";

/** kubectl's line, and then the diff. */
export function describePatch(
  { before, object }: PatchResult,
  style: { color: boolean; showSecrets?: boolean },
): string {
  const hide = createHider(style.showSecrets);
  const shown = (one: KubeObject): KubeObject =>
    withoutIgnored(hide(new Snapshot({ object: one }), one), PATCH_BOOKKEEPING);
  const [old, current] = [before && shown(before), shown(object)];
  const outcome = !before ? "created" : equalJson(old, current) ? "patched (no change)" : "patched";
  return `${kubectlName(object)} ${outcome}\n${formatHunks(diffHunks(old, current), style)}`;
}
