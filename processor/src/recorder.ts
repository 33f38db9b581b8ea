import { byObject, CHANGE_SCHEMA, type ChangeRow, extentOf } from "@spoor/archive/change-table";
import type { TypeState } from "@spoor/archive/head";
import { writeTable } from "@spoor/archive/parquet/write-table";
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
import { Joiner, type JoinOptions } from "./attribution/joiner.ts";
import { rowOf } from "./draft-row.ts";
import { addGap, applyReport } from "./gaps.ts";
import { draftsOfImport } from "./import-rules.ts";
import { LastRows, type ObjectCache } from "./last-rows.ts";
import { applyIdentity, applyProbe } from "./rebuild.ts";
import type { Draft } from "./revision.ts";
import { highestSeen, unrecordedSpans } from "./spans.ts";
import { effectOfEvent, effectOfPage, type RuleContext } from "./watch-rules.ts";

export interface RecorderOptions {
  ignore: IgnoreRules;
  objects: ObjectCache;
  join: JoinOptions;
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
export class Recorder {
  readonly writer: ClusterWriter;
  readonly lastRows: LastRows;
  readonly #options: RecorderOptions;
  readonly #joiner: Joiner;
  readonly #causes: Causes;
  #pending: ChangeRow[] = [];
  #pendingBytes = 0;
  /** The files that `lastRows` points into. */
  #absorbed = new Set<string>();

  /** Call `refresh` before anything else. */
  constructor(writer: ClusterWriter, options: RecorderOptions) {
    this.writer = writer;
    this.lastRows = new LastRows(options.objects);
    this.#options = options;
    this.#joiner = new Joiner(writer, this.lastRows, options.join);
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
    const { checkpoint, fresh } = this.writer.head;
    const files = checkpoint ? [checkpoint, ...fresh.filter(({ last }) => last > checkpoint.last)] : fresh;
    const added = files.filter(({ key }) => !this.#absorbed.has(key));
    const tables = await pMap(added, (file) => this.writer.table(CHANGE_SCHEMA, file), {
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
    else if (record.record === "report") applyReport(record, head);
    else {
      const type = this.#typeState(record.type);
      if (record.opened < type.resetAt || !applyIdentity(record, head, this.#options.logger)) return 0;
      if (record.record === "probe") applyProbe(record, head, type, this.#options.logger);
      else this.#applyWatched(record, type);
      head.types[record.type] = type;
    }
    if (record.record !== "import") head.startedAt ??= record.opened;
    head.asOf = Math.max(head.asOf, record.time);
    return this.#pending.length - count;
  }

  /** Up to three writes: new evidence, new rows, and then the head. */
  async commit(): Promise<void> {
    const { writer } = this;
    const rows = this.#pending.sort(byObject);
    this.#pending = [];
    this.#pendingBytes = 0;
    this.#causes.link();
    await this.#joiner.join(rows);
    if (rows.length > 0) {
      const file = await writer.put("fresh", await writeTable(CHANGE_SCHEMA, rows));
      writer.head.fresh.push({ ...file, ...extentOf(rows) });
    }
    await writer.commit();
    await this.refresh();
  }

  #applyWatched(record: EventRecord | PageRecord, type: TypeState): void {
    const context = this.#context(type);
    const effect = record.record === "event" ? effectOfEvent(record, context) : effectOfPage(record, context);
    this.#append(effect.drafts, record.type);
    if (highestSeen(effect.spans) !== highestSeen(type.spans)) type.highAt = record.time;
    type.spans = effect.spans;
    for (const gap of effect.gaps) addGap(this.writer.head, gap);
  }

  #applyImport(record: ImportRecord): void {
    const { object } = record.snapshot;
    const { types } = this.writer.head;
    // The importer can only guess a custom kind's plural. Discovery may have told us.
    const name = Object.hasOwn(types, record.type) ? record.type : (this.#discovered(record) ?? record.type);
    const type = this.#typeState(name);
    this.#append(draftsOfImport({ ...record, type: name }, this.#context(type)), name);
    type.resource ??= { ...resourceOf(object), namespaced: Boolean(object.metadata.namespace) };
    types[name] = type;
  }

  #discovered({ snapshot: { object } }: ImportRecord): string | undefined {
    const group = groupOf(object.apiVersion);
    const types = Object.entries(this.writer.head.types);
    return types.find(([, { resource }]) => resource?.kind === object.kind && resource.group === group)?.[0];
  }

  #append(drafts: Draft[], resource: string): void {
    const { head } = this.writer;
    const rows = drafts.map((draft) => rowOf(draft, resource));
    for (const [i, row] of rows.entries()) {
      const last = this.lastRows.get(resource, keyOf(row));
      row.sequence = head.sequence += 1;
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
