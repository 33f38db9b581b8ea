import { SpoorError } from "@spoor/core/general/errors";
import type { Resource } from "@spoor/core/objects/resource";
import { resourceSchema } from "@spoor/core/objects/resource-schema";
import type { Position } from "@spoor/kube/follow";
import * as z from "zod/mini";

/** How far the bus has acknowledged one cluster. */
export interface Cursor {
  cluster: string;
  types: SavedType[];
}

export interface SavedType {
  /** Kept so that a type that discovery no longer knows can still be looked for. */
  resource: Resource;
  /** A CRD defined it. */
  custom: boolean;
  /** One without a position is in the middle of a list. */
  scopes: { namespace?: string; position?: SavedPosition }[];
}

export interface SavedPosition extends Position {
  /** The lens of the scope's last list. See `EventRecord`. */
  lens?: string;
}

export interface CursorStore {
  load(): Promise<Cursor | undefined>;
  /** Replaces the whole cursor, or nothing. */
  save(cursor: Cursor): Promise<void>;
  /** The object that holds the cursor, if it is in the cluster. Recording it would never come to rest. */
  readonly ownObject?: { type: string; key: string };
}

const position = z.object({
  rv: z.string(),
  time: z.number(),
  clusterUid: z.optional(z.string()),
  lens: z.optional(z.string()),
});
const scope = z.object({ namespace: z.optional(z.string()), position: z.optional(position) });
const cursor = z.object({
  cluster: z.string(),
  types: z.array(z.object({ resource: resourceSchema, custom: z.boolean(), scopes: z.array(scope) })),
});

/** Refuses anything else, since a mistyped name would otherwise overwrite it. */
export function parseCursor(text: string, where: string): Cursor {
  try {
    return cursor.parse(JSON.parse(text));
  } catch {
    throw new SpoorError("damaged", `${where} does not hold a Spoor cursor`, {
      hint: "Check the name. Without a cursor, the collector lists everything again and declares a gap.",
    });
  }
}
