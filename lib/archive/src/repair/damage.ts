import { isKind, type SpoorError } from "@spoor/core/general/errors";
import { NewerFormatError } from "../head.ts";

/** Gives the damage that a read meets in place of throwing it. A newer format is no damage, so that still throws. */
export async function orDamage<T>(read: () => Promise<T>): Promise<T | SpoorError> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof NewerFormatError || !isKind(error, "damaged")) throw error;
    return error;
  }
}
