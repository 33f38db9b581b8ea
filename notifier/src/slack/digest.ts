import { isoTime } from "@spoor/core/general/clock";
import type { Entry } from "@spoor/history/entry";
import { whoOf } from "../headline.ts";
import type { Message } from "../message.ts";
import type { RouteSettings } from "../route-settings.ts";
import { line, lines, link, type Part, plain, slackMessage } from "./blocks.ts";

type Counts = Map<string, number>;

const TOP = 8;

/** Counts changes instead of showing them. Every change is in the total, and once in each list. */
export class Digest {
  total = 0;
  #from = Infinity;
  #to = -Infinity;
  readonly #clusters = new Map<string, { count: number; firstId: string; lastId: string }>();
  readonly #actors: Counts = new Map();
  readonly #kinds: Counts = new Map();

  add(entry: Entry): void {
    const { id, time, history } = entry;
    const { count = 0, firstId = id } = this.#clusters.get(history.cluster) ?? {};
    this.#clusters.set(history.cluster, { count: count + 1, firstId, lastId: id });
    increment(this.#actors, whoOf(entry.changeRef()));
    increment(this.#kinds, entry.text("kind"));
    this.#from = Math.min(this.#from, time);
    this.#to = Math.max(this.#to, time);
    this.total += 1;
  }

  message(route: RouteSettings): Message {
    const [since, until] = [isoTime(this.#from), isoTime(this.#to)];
    const clusters = [...this.#clusters].sort(([, a], [, b]) => b.count - a.count);
    const headline = `${clusters.length === 1 ? clusters[0]![0] : `${clusters.length} clusters`} · ${this.total} changes between ${since} and ${until}`;
    const perCluster: Counts = new Map(
      clusters.map(([, { count, firstId, lastId }]) => [`${firstId} to ${lastId}`, count]),
    );
    const command = `spoor log --since ${since} --until ${until} --limit 0`;
    const parts = [
      line(plain(headline, { bold: true })),
      ranking("Where", perCluster),
      ranking("Who", this.#actors),
      ranking("What", this.#kinds),
      line(
        link(
          route.publicUrl && `${route.publicUrl}/?${new URLSearchParams({ since, until }).toString()}`,
          command,
        ),
      ),
    ];
    return slackMessage({
      id: clusters[0]![1].firstId,
      headline,
      bare: `${this.total} changes; ${command}`,
      parts,
    });
  }
}

function increment(counts: Counts, key: string): void {
  counts.set(key, (counts.get(key) ?? 0) + 1);
}

function ranking(title: string, counts: Counts): Part {
  const ranked = [...counts].sort(([, a], [, b]) => b - a);
  const others = ranked.splice(TOP);
  if (others.length > 0)
    ranked.push([`${others.length} others`, others.reduce((sum, [, count]) => sum + count, 0)]);
  return lines(
    "rich_text_preformatted",
    [title, ...ranked.map(([key, count]) => `${String(count).padStart(7)}  ${key}`)],
    { lines: TOP + 2, width: 250 },
  );
}
