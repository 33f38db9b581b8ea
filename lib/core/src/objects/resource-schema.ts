import * as z from "zod/mini";
import type { Resource } from "./resource.ts";

/** For cursors, records and heads. It is apart from the type, so that the live commands load no zod. */
export const resourceSchema: z.ZodMiniType<Resource> = z.object({
  group: z.string(),
  version: z.string(),
  plural: z.string(),
  singular: z.string(),
  kind: z.string(),
  namespaced: z.boolean(),
  shortNames: z.array(z.string()),
  categories: z.array(z.string()),
});
