import { SpoorError } from "../general/errors.ts";

const MAX_BYTES = 200;

/** Any printable text, since a cluster is named after its context, and an EKS context is an ARN. */
export function isClusterName(name: string): boolean {
  return /^[^\p{C}\p{Zl}\p{Zp}]+$/u.test(name) && new TextEncoder().encode(name).length <= MAX_BYTES;
}

export function asClusterName(name: string): string {
  if (isClusterName(name)) return name;
  throw new SpoorError("invalid", `${JSON.stringify(name.slice(0, 60))} is not a valid cluster name`, {
    hint: `Use printable text of 1 to ${MAX_BYTES} bytes.`,
  });
}
