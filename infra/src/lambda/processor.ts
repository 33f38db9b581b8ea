import { messagesOfEvent } from "./kafka-event.ts";
import { lazyHandler } from "./lazy-handler.ts";
import { openProcessor } from "./open-processor.ts";
import { type Environment, loadSettings } from "./settings.ts";

/** A failure makes Lambda deliver the whole batch again, which is harmless, so it reports no partial success. */
export function createHandler(env: Environment): (event: unknown) => Promise<void> {
  return lazyHandler(async () => {
    const processor = await openProcessor(await loadSettings(env));
    return (event) => processor.handle(messagesOfEvent(event));
  });
}

export const handler = createHandler(process.env);
