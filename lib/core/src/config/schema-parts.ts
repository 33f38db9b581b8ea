/** What the sections of spoor.yaml are built from. No message may quote a value that could be a secret. */
import * as z from "zod";
import { SpoorError } from "../general/errors.ts";
import { didYouMean } from "../general/suggest.ts";

export const text = z.string().min(1, "it must not be empty");
export const texts = z.array(text).min(1, "it must not be empty");

/** A mapping in which an unknown key is an error, whose message is the remedy. */
export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const known = Object.keys(shape);
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? didYouMean(issue.keys[0]!, known, `The keys here are: ${known.join(", ")}.`)
        : undefined,
  });
}

/** A refinement from one of Spoor's own parsers, which keeps its message and its hint. */
export function parsesWith<T>(parse: (value: T) => unknown): (value: T, context: z.RefinementCtx) => void {
  return (value, context) => {
    try {
      parse(value);
    } catch (error) {
      if (!(error instanceof SpoorError)) throw error;
      const path = "parameter" in error ? [String(error.parameter)] : [];
      const { message } = path.length > 0 ? (error.cause as Error) : error;
      context.addIssue({ code: "custom", message, path, params: { hint: error.hint, quotesValue: true } });
    }
  };
}

/** A refinement of a list in which no two entries may agree on any of these keys. */
export function uniqueBy<T>(...keys: (keyof T & string)[]): (list: T[], context: z.RefinementCtx) => void {
  return (list, context) => {
    for (const key of keys) {
      const values = list.map((entry) => entry[key]);
      const repeat = values.findIndex((value, index) => values.indexOf(value) < index);
      if (repeat < 0) continue;
      const params = { hint: `Give each entry a ${key} of its own.` };
      context.addIssue({
        code: "custom",
        message: "an earlier entry has the same",
        path: [repeat, key],
        params,
      });
    }
  };
}
