import type { Fields, FleetObject, Metadata, Status, TimedWrite, World } from "./model.ts";

export function timestamp(world: World): string {
  return `${new Date(world.now).toISOString().slice(0, 19)}Z`;
}

export function step(
  world: World,
  type: TimedWrite["type"],
  object: FleetObject,
  maxDelayMs = 300,
): TimedWrite {
  return { delayMs: world.random.int(5, maxDelayMs), type, object };
}

export function createObject<Meta extends { name: string; namespace?: string }, Body extends Fields>(
  world: World,
  header: { apiVersion: string; kind: string; manager: string },
  meta: Meta,
  body: Body,
): FleetObject<Meta> & Body {
  const { name, namespace, ...more } = meta;
  const identity = { name, namespace, uid: world.random.uuid(), resourceVersion: "" };
  const metadata: Metadata = { ...identity, creationTimestamp: timestamp(world), ...more, managedFields: [] };
  const object = {
    kind: header.kind,
    apiVersion: header.apiVersion,
    metadata: metadata as Metadata & Meta,
    ...body,
  };
  const { status: _, ...owned } = body;
  manage(world, object, header.manager, { metadata: more, ...owned });
  return object;
}

export function ownedBy({ apiVersion, kind, metadata: { name, uid } }: FleetObject): Fields[] {
  return [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
}

export function manageStatus(world: World, object: FleetObject, manager: string, status: Fields): void {
  manage(world, object, manager, { status }, "status");
}

export function setCondition(world: World, of: Status, type: string, status: string, extra: Fields): void {
  const conditions = (of.conditions ??= []);
  const index = conditions.findIndex((condition) => condition.type === type);
  const old = conditions[index];
  const lastTransitionTime = old?.status === status ? old.lastTransitionTime : timestamp(world);
  conditions[old ? index : conditions.length] = { type, status, lastTransitionTime, ...extra };
}

function manage(
  world: World,
  object: FleetObject,
  manager: string,
  owned: Fields,
  subresource?: string,
): void {
  const entries = object.metadata.managedFields;
  const index = entries.findIndex((entry) => entry.manager === manager && entry.subresource === subresource);
  entries[index < 0 ? entries.length : index] = {
    manager,
    operation: "Update",
    apiVersion: object.apiVersion,
    time: timestamp(world),
    fieldsType: "FieldsV1",
    fieldsV1: fieldSet(owned),
    subresource,
  };
}

/** The notation of managedFields. */
function fieldSet(value: unknown): Fields {
  if (typeof value !== "object" || value === null) return {};
  if (!Array.isArray(value)) {
    const keys = Object.keys(value).sort();
    return Object.fromEntries(keys.map((key) => [`f:${key}`, fieldSet((value as Fields)[key])]));
  }
  const items = value as Record<string, string>[];
  const key = ["name", "type", "uid", "ip"].find((candidate) => items[0]?.[candidate] !== undefined);
  if (!key) return {};
  return Object.fromEntries(
    items.map((item) => [`k:{"${key}":"${item[key]}"}`, { ".": {}, ...fieldSet(item) }]),
  );
}
