import { SpoorError } from "@spoor/core/general/errors";

/** Starts at the first call, and keeps the result while the function is warm. A start that failed is tried again. */
export function lazyHandler<Event, Result>(
  start: () => Promise<(event: Event) => Promise<Result>>,
): (event: Event) => Promise<Result> {
  let handle: ((event: Event) => Promise<Result>) | undefined;
  return async (event) => {
    try {
      handle ??= await start();
      return await handle(event);
    } catch (error) {
      if (!(error instanceof SpoorError) || !error.hint) throw error;
      // Lambda shows only the message.
      throw new SpoorError(error.kind, `${error.message}. ${error.hint}`, { cause: error });
    }
  };
}
