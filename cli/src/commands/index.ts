import type { CommandEntry } from "../command-entry.ts";

export const COMMANDS: CommandEntry[] = [
  {
    name: "up",
    group: "Record:",
    summary: "record clusters into a folder, and serve the history",
    load: () => import("./up.ts"),
  },
  {
    name: "demo",
    group: "Record:",
    summary: "try Spoor on a recording, without a cluster",
    load: () => import("./demo.ts"),
  },
  {
    name: "import",
    group: "Record:",
    summary: "load saved watch streams, dumps and audit logs",
    load: () => import("./import.ts"),
  },
  { name: "log", group: "History:", summary: "what changed, latest first", load: () => import("./log.ts") },
  {
    name: "show",
    group: "History:",
    summary: "one change: who, evidence and diff",
    load: () => import("./show.ts"),
  },
  {
    name: "get",
    group: "History:",
    summary: "objects as they were at some time",
    load: () => import("./get.ts"),
  },
  {
    name: "diff",
    group: "History:",
    summary: "what differs between two times",
    load: () => import("./diff.ts"),
  },
  {
    name: "blame",
    group: "History:",
    summary: "who last set each line of an object",
    load: () => import("./blame.ts"),
  },
  {
    name: "explain",
    group: "History:",
    summary: "fights, undone edits and stuck deletions",
    load: () => import("./explain.ts"),
  },
  {
    name: "drift",
    group: "History:",
    summary: "what differs between clusters, and who made it so",
    load: () => import("./drift.ts"),
  },
  {
    name: "stats",
    group: "History:",
    summary: "count changes by actor, kind, place or time",
    load: () => import("./stats.ts"),
  },
  {
    name: "coverage",
    group: "History:",
    summary: "what was watched, when, and what was not",
    load: () => import("./coverage.ts"),
  },
  {
    name: "revert",
    group: "History:",
    summary: "undo one change in the live cluster",
    load: () => import("./revert.ts"),
  },
  {
    name: "collector",
    group: "Fleet:",
    summary: "send one cluster's changes to Kafka",
    load: () => import("./collector.ts"),
  },
  {
    name: "processor",
    group: "Fleet:",
    summary: "archive what arrives on Kafka",
    load: () => import("./processor.ts"),
  },
  {
    name: "api",
    group: "Fleet:",
    summary: "serve an archive's API and web UI",
    load: () => import("./api.ts"),
  },
  {
    name: "verify",
    group: "Fleet:",
    summary: "check an archive, and print its digests",
    load: () => import("./verify.ts"),
  },
  {
    name: "completion",
    group: "Other:",
    summary: "print a completion script for bash, zsh or fish",
    load: () => import("./completion.ts"),
  },
];
