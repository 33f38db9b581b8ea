import { ArchiveReader } from "@spoor/archive/reader";
import { proveConditionalWrites } from "@spoor/archive/store/conditional-writes";
import { openStore } from "@spoor/archive/store/open";
import { systemClock } from "@spoor/core/clock";
import { SILENCE_MS } from "@spoor/history/reach";
import { plural } from "../output.ts";
import { ok, someOf, type Verdict, warning } from "./finding.ts";

export async function* checkArchive(location: string, writing: boolean): AsyncGenerator<Verdict> {
  const store = await openStore(location, { writing });
  // Opening has proved this of a bucket. In a folder, it shows that locks work.
  if (writing && !location.startsWith("s3://")) await proveConditionalWrites(store);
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
