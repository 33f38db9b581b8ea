import { SpoorError } from "@spoor/core/general/errors";

/** The ConfigMap that `--cursor` names, unless it names a file. */
export function cursorConfigMap(
  cursor: string | undefined,
): { namespace?: string; name: string } | undefined {
  if (!cursor?.startsWith("configmap:")) return undefined;
  const match = /^configmap:(?:([a-z\d-]+)\/)?([a-z\d.-]+)$/.exec(cursor);
  if (match) return { namespace: match[1], name: match[2]! };
  throw new SpoorError("invalid", "--cursor does not name a ConfigMap", {
    hint: "Write it as configmap:NAMESPACE/NAME.",
  });
}
