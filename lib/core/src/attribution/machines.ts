import { globsMatcher } from "../general/glob.ts";

/** The users that Kubernetes and the large clouds give to programs. `system:admin` is a person. */
export const DEFAULT_MACHINES: readonly string[] = [
  "system:serviceaccount:*",
  "system:node:*",
  "system:bootstrap:*",
  "system:kube-*",
  "system:apiserver",
  "system:addon-manager",
  "system:cloud-controller-manager",
  "system:cluster-autoscaler",
  "system:gke-*",
  "eks:*",
  "*.gserviceaccount.com",
  "aksService",
];

/** `patterns` add to the defaults, and with a leading `!` take from them. */
export function machineMatcher(patterns: readonly string[] = []): (user: string) => boolean {
  return globsMatcher([...DEFAULT_MACHINES, ...patterns]);
}
