import type { ChangeRow } from "@spoor/archive/change-table";
import { stateFilesOf } from "@spoor/archive/cluster-files";
import type { TypeState } from "@spoor/archive/head";
import type { UpkeepOptions } from "@spoor/archive/upkeep/upkeep";
import { CONCURRENCY } from "@spoor/archive/reader";
import type { ClusterWriter } from "@spoor/archive/writer";
import { SpoorError } from "@spoor/core/general/errors";
import type { IgnoreRules } from "@spoor/core/diff/ignore";
import { keyOf } from "@spoor/core/changes/key-range";
import { resourceOf } from "@spoor/core/objects/kinds";
import type { Logger } from "@spoor/core/general/logger";
import { groupOf } from "@spoor/core/objects/object";
import type { ClusterRecord, EventRecord, ImportRecord, PageRecord } from "@spoor/core/changes/record";
import pMap from "p-map";
import { Causes } from "./attribution/causes.ts";
import { Joiner } from "./attribution/joiner.ts";
import { rowOf } from "./draft-row.ts";
import { applyReport } from "./report-rules.ts";
import { draftsOfImport } from "./import-rules.ts";
import { LastRows, type ObjectCache } from "./last-rows.ts";
import { applyIdentity, applyProbe } from "./rebuild.ts";
import type { Draft } from "./revision.ts";
import { highestSeen, unrecordedSpans } from "@spoor/archive/spans";
import { effectOfEvent, effectOfPage, type RuleContext } from "./watch-rules.ts";

export interface ClusterProcessorOptions {
  ignore: IgnoreRules;
  objects: ObjectCache;
  isMachine: (user: string) => boolean;
  logger: Logger;
}

// What one key adds to the process, apart from its packed object. A third is data, and the rest is the heap's slack.
const LAST_ROW_BYTES = 1200;
// What one piece of evidence costs while it is joined.
const EVIDENCE_BYTES = 1500;

/**
 * One cluster's state, and the step that moves it: records in, changes out. All of it comes from the archive,
 * so after any failure of `commit` or `refresh` it is dropped and loaded again.
 */
export class ClusterProcessor {
  readonly writer: ClusterWriter;
  readonly lastRows: LastRows;
  readonly #options: ClusterProcessorOptions;
  readonly #joiner: Joiner;
  readonly #causes: Causes;
  #pending: ChangeRow[] = [];
  #pendingBytes = 0;
  /** The files that `lastRows` points into. */
  #absorbed = new Set<string>();

  /** Call `refresh` before anything else. */
  constructor(writer: ClusterWriter, options: ClusterProcessorOptions) {
    this.writer = writer;
    this.lastRows = new LastRows(options.objects);
    this.#options = options;
    this.#joiner = new Joiner(writer, this.lastRows, options.isMachine);
    this.#causes = new Causes(writer.head, this.lastRows);
  }

  get pendingBytes(): number {
    return this.#pendingBytes;
  }

  /** Roughly the memory that it holds between commits. */
  get size(): number {
    return this.writer.size + this.lastRows.count * LAST_ROW_BYTES;
  }

  /** Takes in the head's checkpoint and the files after it, as far as they are new. */
  async refresh(): Promise<void> {
    const { checkpoint } = this.writer.head;
    const files = stateFilesOf(this.writer.head);
    const added = files.filter(({ key }) => !this.#absorbed.has(key));
    const tables = await pMap(added, (file) => this.writer.load(file), {
      concurrency: CONCURRENCY,
    });
    for (const [i, table] of tables.entries()) {
      this.lastRows.absorb(table);
      if (added[i] === checkpoint) this.lastRows.keepOnly(table);
    }
    this.#absorbed = new Set(files.map(({ key }) => key));
  }

  /** Gives the number of changes. If it throws, the record has had no effect. */
  apply(record: ClusterRecord): number {
    const { head } = this.writer;
    const count = this.#pending.length;
    if (record.record === "evidence") {
      // It says nothing about what is being watched, so the head's times stay.
      this.#joiner.add(record.evidence);
      this.#pendingBytes += EVIDENCE_BYTES;
      return 0;
    }
    if (record.record === "import") this.#applyImport(record);
    else if (record.record === "report") applyReport(record, this.writer);
    else {
      const { logger } = this.#options;
      if (record.opened < this.#typeState(record.type).resetAt || !applyIdentity(record, this.writer, logger))
        return 0;
      const type = this.#typeState(record.type);
      if (record.record === "probe") applyProbe(record, this.writer, type, logger);
      else this.#applyWatched(record, type);
    }
    const startedAt = head.startedAt ?? (record.record === "import" ? undefined : record.opened);
    this.writer.setState({ startedAt, asOf: Math.max(head.asOf, record.time) });
    return this.#pending.length - count;
  }

  /** Up to three writes: new evidence, new rows, and then the head. */
  async commit(): Promise<void> {
    const { writer } = this;
    const rows = this.#pending;
    this.#pending = [];
    this.#pendingBytes = 0;
    this.#causes.link();
    await this.#joiner.join(rows);
    await writer.addChanges(rows);
    await writer.commit();
    await this.refresh();
  }

  async upkeep(options: UpkeepOptions = {}): Promise<void> {
    await this.writer.upkeep(this.lastRows.count, options);
    await this.refresh();
  }

  #applyWatched(record: EventRecord | PageRecord, type: TypeState): void {
    const context = this.#context(type);
    const effect = record.record === "event" ? effectOfEvent(record, context) : effectOfPage(record, context);
    this.#append(effect.drafts, record.type);
    const highAt = highestSeen(effect.spans) === highestSeen(type.spans) ? type.highAt : record.time;
    this.writer.setType(record.type, { ...type, spans: effect.spans, highAt });
    for (const gap of effect.gaps) this.writer.addGap(gap);
  }

  #applyImport(record: ImportRecord): void {
    const { object } = record.snapshot;
    const { types } = this.writer.head;
    // The importer can only guess a custom kind's plural. Discovery may have told us.
    const name = Object.hasOwn(types, record.type) ? record.type : (this.#discovered(record) ?? record.type);
    const type = this.#typeState(name);
    this.#append(draftsOfImport({ ...record, type: name }, this.#context(type)), name);
    if (type.resource) return;
    const resource = { ...resourceOf(object), namespaced: Boolean(object.metadata.namespace) };
    this.writer.setType(name, { ...type, resource });
  }

  #discovered({ snapshot: { object } }: ImportRecord): string | undefined {
    const group = groupOf(object.apiVersion);
    const types = Object.entries(this.writer.head.types);
    return types.find(([, { resource }]) => resource?.kind === object.kind && resource.group === group)?.[0];
  }

  #append(drafts: Draft[], resource: string): void {
    const rows = drafts.map((draft) => rowOf(draft, resource));
    for (const [i, row] of rows.entries()) {
      const last = this.lastRows.get(resource, keyOf(row));
      row.sequence = this.writer.nextSequence();
      row.previous = last && !last.deleted ? last.sequence : 0;
      // Clocks differ, but an object's revisions must not change places.
      row.time = Math.max(row.time, last?.time ?? 0);
      row.notBefore = Math.min(row.notBefore, row.time);
      this.#causes.recall(last);
      this.lastRows.add(row, drafts[i]!.snapshot);
      this.#causes.add(row, drafts[i]!);
      this.#pending.push(row);
      this.#pendingBytes += row.object.length + row.fields.length;
    }
  }

  #typeState(name: string): TypeState {
    const { types } = this.writer.head;
    if (Object.hasOwn(types, name)) return types[name]!;
    if (name in types) throw new SpoorError("invalid", `${name} is not the name of a type`);
    return { spans: unrecordedSpans(), highAt: 0, resetAt: 0, resetSequence: 0 };
  }

  #context(type: TypeState): RuleContext {
    return { head: this.writer.head, type, lastRows: this.lastRows, ignore: this.#options.ignore };
  }
}
