/** All that the package `spoor` exports. Each name here is a promise to its users. */
export type * from "@spoor/api/types";
export type { Actor, Change, FieldChange, Gap } from "@spoor/core/changes/change";
export { type ErrorKind, SpoorError } from "@spoor/core/general/errors";
export type { Json } from "@spoor/core/general/json";
export type { KubeObject } from "@spoor/core/objects/object";
export type { PatchResult } from "@spoor/kube/patch/patch";
export {
  type ClientOptions,
  createClient,
  type HistoryClient,
  type RequestOptions,
  type StreamOptions,
} from "./api-client.ts";
export {
  type Cluster,
  connect,
  type ConnectOptions,
  type PatchOptions,
  type WaitOptions,
} from "./connect.ts";
export type { LiveChange } from "./watch/live-change.ts";
export type { Notice } from "./watch/notice.ts";
export type { WatchOptions } from "./watch/watch-options.ts";
