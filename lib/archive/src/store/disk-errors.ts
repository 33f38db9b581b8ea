import { codeOf, type ErrorKind, SpoorError } from "@spoor/core/general/errors";

type Explanation = [kind: ErrorKind, reason: string, hint: string];

const NO_PERMISSION: Explanation = [
  "denied",
  "permission denied",
  "Change the folder's owner or mode, or choose another with --archive.",
];
const NOT_A_FOLDER: Explanation = [
  "invalid",
  "a file is where a folder should be",
  "--archive takes a folder, or s3://bucket/prefix.",
];
const TOO_MANY_FILES: Explanation = [
  "unavailable",
  "too many open files",
  "Raise the limit with `ulimit -n`.",
];

const EXPLANATIONS: Record<string, Explanation> = {
  ENOSPC: [
    "unavailable",
    "the disk is full",
    "Free some space, or set `retention`. What is archived is intact.",
  ],
  EDQUOT: ["unavailable", "the disk quota is used up", "Raise the quota, or set `retention`."],
  EFBIG: ["unavailable", "the file is larger than allowed", "Raise the limit with `ulimit -f`."],
  EROFS: ["denied", "the file system is read-only", "Mount it for writing, or choose another --archive."],
  ENAMETOOLONG: ["invalid", "the path is too long", "Choose a shorter path for --archive."],
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  ENOTDIR: NOT_A_FOLDER,
  EEXIST: NOT_A_FOLDER,
  EMFILE: TOO_MANY_FILES,
  ENFILE: TOO_MANY_FILES,
};

/** Turns a system error into one for the user. Any other is given back as it is. */
export function explainDiskError(error: unknown, action: "read" | "write", path: string): unknown {
  const code = codeOf(error);
  if (!code || !/^E[A-Z]+$/.test(code)) return error;
  const [kind, reason, hint] = EXPLANATIONS[code] ?? ["unavailable", code, "Check the disk and its mount."];
  return new SpoorError(kind, `cannot ${action} ${path}: ${reason}`, { hint, cause: error });
}

/** Gives `undefined` in place of "no such file". */
export async function ifPresent<T>(operation: Promise<T>): Promise<T | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
}
