import { SpoorError } from "@spoor/core/general/errors";

type Part = "number" | "string";
type Values<Shape extends readonly Part[]> = {
  -readonly [I in keyof Shape]: Shape[I] extends "number" ? number : string;
};

/** A cursor is a place in an order, not in a file, so it outlives upkeep and new changes. */
export function encodeCursor(...values: (number | string)[]): string {
  return Buffer.from(JSON.stringify(values)).toString("base64url");
}

export function decodeCursor<const Shape extends readonly Part[]>(
  cursor: string | undefined,
  shape: Shape,
): Values<Shape> | undefined {
  if (!cursor) return undefined;
  try {
    const values = JSON.parse(Buffer.from(cursor, "base64url").toString()) as unknown[];
    if (values.length === shape.length && shape.every((part, i) => typeof values[i] === part))
      return values as Values<Shape>;
  } catch {
    // Refused below.
  }
  throw new SpoorError("invalid", "cursor: it is not one that this route gave", {
    hint: "Pass the `next` of the page before, unchanged.",
  });
}
