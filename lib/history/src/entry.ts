import { type ChangeGroup, type ChangeIndex, identityOf } from "@spoor/archive/change-table";
import {
  type Actor,
  type Change,
  changeId,
  type ChangeType,
  type FieldChange,
} from "@spoor/core/changes/change";
import { isoTime } from "@spoor/core/general/clock";
import { parseJson } from "@spoor/core/general/json";
import type { KubeObject } from "@spoor/core/objects/object";
import { leadActor } from "@spoor/core/render/actor";
import { parseOptional, type TextName } from "./selector.ts";

/** What an entry needs from its cluster's history. */
export interface EntrySource {
  cluster: string;
  entry(sequence: number): Promise<Entry | undefined>;
  expiredThrough(): Promise<number>;
}

/** Names an object. */
export interface ObjectRef {
  cluster: string;
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

/** Enough of a change to say who made it, and when. */
export type ChangeRef = Pick<Change, "id" | "time" | "type" | "inferred" | "actor" | "requestedBy">;

/** One archived row. It reads its columns only when they are asked for. */
export class Entry {
  readonly history: EntrySource;
  readonly sequence: number;
  readonly time: number;
  readonly #group: ChangeGroup;
  readonly #row: number;

  constructor(place: {
    history: EntrySource;
    group: ChangeGroup;
    row: number;
    sequence: number;
    time: number;
  }) {
    this.history = place.history;
    this.sequence = place.sequence;
    this.time = place.time;
    this.#group = place.group;
    this.#row = place.row;
  }

  get id(): string {
    return changeId(this.history.cluster, this.sequence);
  }

  get type(): ChangeType {
    return this.text("type") as ChangeType;
  }

  /** The same for every object that has had this name in this cluster. */
  get identity(): string {
    const index: Pick<ChangeIndex, "resource" | "namespace" | "name"> = {
      resource: this.text("resource"),
      namespace: this.text("namespace"),
      name: this.text("name"),
    };
    return identityOf(index);
  }

  get paths(): string[] {
    return parseOptional<string[]>(this.text("paths")) ?? [];
  }

  get labels(): Record<string, string> {
    return parseOptional<Record<string, string>>(this.text("labels")) ?? {};
  }

  text(column: TextName): string {
    const { values, codes } = this.#group.texts(column);
    return values[codes[this.#row]!]!;
  }

  objectRef(): ObjectRef {
    const namespace = this.text("namespace");
    return {
      cluster: this.history.cluster,
      apiVersion: this.text("apiVersion"),
      kind: this.text("kind"),
      ...(namespace && { namespace }),
      name: this.text("name"),
    };
  }

  changeRef(): ChangeRef {
    const requestedBy = parseOptional<Actor>(this.text("requestedBy"));
    return {
      id: this.id,
      time: isoTime(this.time),
      type: this.type,
      inferred: this.#number("inferred") === 1,
      actor: {
        ...(JSON.parse(this.text("actor")) as Actor),
        ...parseOptional<Partial<Actor>>(this.text("request")),
      },
      ...(requestedBy && { requestedBy }),
    };
  }

  async change(): Promise<Change> {
    const { id, time, type, inferred, ...who } = this.changeRef();
    const { cluster, ...object } = this.objectRef();
    const notBefore = this.#number("notBefore");
    const cause = await this.cause();
    return {
      id,
      time,
      ...(notBefore > 0 && { notBefore: isoTime(notBefore) }),
      cluster,
      type,
      inferred,
      ...object,
      uid: this.text("uid"),
      resourceVersion: this.text("resourceVersion"),
      ...who,
      ...(cause && { cause: { id: cause.entry.id, via: cause.via } }),
      fields: await this.fields(),
    };
  }

  async fields(): Promise<FieldChange[]> {
    if (!this.text("paths")) return [];
    return parseJson(
      (await this.#group.readBody("fields", this.#row)).toString(),
    ) as unknown as FieldChange[];
  }

  /** As JSON: the object after the change, or as it last was. */
  objectBytes(): Promise<Buffer> {
    return this.#group.readBody("object", this.#row);
  }

  async object(): Promise<KubeObject> {
    return parseJson((await this.objectBytes()).toString()) as KubeObject;
  }

  /** A create or a baseline has no `before`, and a delete no `after`. */
  async sides(): Promise<{ before?: KubeObject | undefined; after?: KubeObject }> {
    const object = await this.object();
    if (this.type === "delete") return { before: object };
    if (this.type !== "update") return { after: object };
    return { before: await (await this.previous())?.object(), after: object };
  }

  /** Retention has removed the change, and kept this row only for the state that it gives. */
  async hasExpired(): Promise<boolean> {
    return this.sequence <= (await this.history.expiredThrough());
  }

  /** The same object's row before this one. */
  async previous(): Promise<Entry | undefined> {
    const sequence = this.#number("previous");
    if (sequence === 0) return undefined;
    // An object's rows lie side by side, so it is most often the row above.
    const row = this.#row - 1;
    if (this.#group.numbers("sequence")[row] !== sequence) return this.history.entry(sequence);
    const time = this.#group.numbers("time")[row]!;
    return new Entry({ history: this.history, group: this.#group, row, sequence, time });
  }

  /** The same object's earliest row that is kept. */
  async first(): Promise<Entry> {
    let first = await this.previous();
    if (!first) return this;
    for (let earlier = await first.previous(); earlier; earlier = await first.previous()) first = earlier;
    return first;
  }

  /** A cause that the reader may not see is left out. */
  async cause(): Promise<{ entry: Entry; via: string } | undefined> {
    const cause = parseOptional<{ sequence: number; via: string }>(this.text("cause"));
    // Causes are drawn without evidence. Where evidence shows a person, no controller did it.
    if (!cause || leadActor(this.changeRef()).kind === "human") return undefined;
    const entry = await this.history.entry(cause.sequence);
    return entry && !(await entry.hasExpired()) ? { entry, via: cause.via } : undefined;
  }

  #number(column: "inferred" | "notBefore" | "previous"): number {
    return this.#group.numbers(column)[this.#row]!;
  }
}
