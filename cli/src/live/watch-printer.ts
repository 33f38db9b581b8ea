import type { LiveChange, Revision } from "@spoor/client/watch/live-change";
import { isoTime } from "@spoor/core/general/clock";
import { equalJson } from "@spoor/core/general/equal";
import { type Json, stringifyJson } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { labelOf } from "@spoor/core/paths/path";
import { printable } from "@spoor/core/general/printable";
import { describeObject } from "@spoor/core/render/actor";
import { formatHunks } from "@spoor/core/render/format-hunks";
import { diffHunks } from "@spoor/core/render/hunks";
import picocolors from "picocolors";
import type { View } from "./view.ts";

export interface WatchStyle {
  output?: string;
  contextLines: number;
  diffByLine?: boolean;
  showEmpty?: boolean;
  /** The label selector, if the server applies one. */
  labels?: string;
  color: boolean;
  /** Names the cluster of each diff. */
  isFleet: boolean;
}

/** Gives the text for a revision, which is empty if the view shows no difference. */
export function createWatchPrinter(view: View, style: WatchStyle): (revision: Revision) => string {
  const { bold, dim } = picocolors.createColors(style.color);
  const hunkStyle = { color: style.color, words: !style.diffByLine };

  return ({ change, beforeTime }) => {
    const isDelete = change.type === "delete";
    const [before, after] = isDelete ? [change.object, undefined] : [change.before, change.object];
    const [old, current] = [before && view.of(before), after && view.of(after)];
    // That an object came or went is news, even if nothing of it is in view.
    if (change.type === "update" && !style.showEmpty && equalJson(old, current)) return "";
    if (style.output === "json") return jsonLine(change, view, isDelete ? old : current);

    const oldTime = beforeTime === undefined ? change.time : isoTime(beforeTime);
    const remark = remarkOn(change, style);
    const headers = `${bold(`--- ${titleOf(before, oldTime)}`)}\n${bold(`+++ ${titleOf(after, change.time)}`)}\n`;
    const hunks = formatHunks(diffHunks(old, current, { context: style.contextLines }), hunkStyle);
    return `${remark && `${dim(printable(`# ${remark}`))}\n`}${headers}${hunks}\n`;
  };
}

function jsonLine({ object, ...change }: LiveChange, view: View, shown: Json | undefined): string {
  const detail =
    change.type === "update" ? { fields: view.fieldsIn(change.fields, object) } : { object: shown };
  return `${printable(stringifyJson({ ...change, before: undefined, ...detail }))}\n`;
}

/** Exactly stalk's, which is why all else is on a line of its own. */
function titleOf(object: KubeObject | undefined, time: string): string {
  if (!object) return "(none)";
  const { kind, metadata } = object;
  const generation = labelOf(metadata, "generation") ?? 0;
  const name = describeObject({ kind, namespace: metadata.namespace, name: metadata.name });
  return printable(`${name} v${metadata.resourceVersion ?? ""} (${time.slice(0, 19)}Z) (gen. ${generation})`);
}

function remarkOn({ type, actor, inferred, cluster }: LiveChange, { isFleet, labels }: WatchStyle): string {
  const label = isFleet ? `[${cluster}]` : "";
  if (type === "baseline") return label;
  // To a watch with a selector, an object that starts or stops matching looks created or deleted.
  const otherwise =
    !labels || type === "update" ? "" : type === "create" ? "or began to match" : "or no longer matches";
  const manager = actor.manager ?? (type === "update" ? "an unknown manager" : undefined);
  const author = manager && !otherwise ? `by ${manager}` : "";
  return [label, `${type}d`, author, otherwise, inferred ? "(net difference, found by listing)" : ""]
    .filter(Boolean)
    .join(" ");
}
