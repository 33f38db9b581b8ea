import { openStore } from "@spoor/archive/store/open";
import { systemClock } from "@spoor/core/general/clock";
import { createProcessor, type Processor } from "@spoor/processor/processor";
import type { Settings } from "./settings.ts";

export async function openProcessor({ archive, config, logger }: Settings): Promise<Processor> {
  const store = await openStore(archive, { writing: true });
  // A function with a whole core has memory to spare.
  return createProcessor({ store, config, clock: systemClock, logger, cacheBytes: 512 << 20 });
}
