import { existsSync } from "node:fs";
import { ArchiveReader } from "@spoor/archive/reader";
import { proveConditionalWrites } from "@spoor/archive/store/conditional-writes";
import { openStore } from "@spoor/archive/store/open";
import { systemClock } from "@spoor/core/general/clock";
import { plural } from "@spoor/core/general/plural";
import { SILENCE_MS } from "@spoor/core/changes/record";
import { ok, someOf, type Verdict, warning } from "./finding.ts";

export async function* checkArchive(location: string, writing: boolean): AsyncGenerator<Verdict> {
  // Opening a folder to write would make it, and a misspelt name would then pass.
  const isFolder = !location.includes("://");
  if (writing && isFolder && !existsSync(location))
    return yield warning(
      `there is no archive at ${location} yet`,
      "Check the name. The first writer makes the folder.",
    );
  const store = await openStore(location, { writing });
  // Opening a bucket has already tested its conditional writes. In a folder, this test shows that locks work.
  if (writing && isFolder) await proveConditionalWrites(store);
  const heads = await new ArchiveReader(store).heads();
  const access = writing ? "takes conditional writes" : "can be read";
  yield ok(`${store.location} ${access}, and holds ${plural(heads.length, "cluster")}`);

  const since = systemClock.now() - SILENCE_MS;
  const silent = heads.filter(({ startedAt, asOf }) => startedAt !== undefined && asOf < since);
  if (silent.length === 0) return;
  yield warning(
    `nothing has lately been archived from ${someOf(silent.map(({ cluster }) => cluster))}`,
    "Check that their collectors and the processors run. `spoor coverage` says since when.",
  );
}
