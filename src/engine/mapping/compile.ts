import { suggest } from "../../errors.ts";
import { isObject } from "../../records/json.ts";
import { checkVisible } from "../../records/names.ts";
import { type DataRecord, type Field, UNREADABLE } from "../../records/values.ts";
import { dependsOnDestination, type Entry, invalid, parseEntry } from "./entry.ts";
import { compileField, type Input, reader, type Slot } from "./field.ts";
import { markedIn, type OptOutsIn, optOutsAlone } from "./opt-outs.ts";
import { type Read, Rejection } from "./rejection.ts";
import { Skipping } from "./skipping.ts";
import type { Spelling } from "./spelling.ts";
import { zoneOf } from "./zone.ts";

export { explainReason, explainSkip } from "./reasons.ts";
export { Rejection };

const MAX_ENTRIES = 1000;
const MAX_DEPTH = 10;
/** Any other template gives at most its own short text and the fields that it names. `%10d` pads a date. */
const INFLATING = /\b(for|tablerow|assign|capture|replace|join)\b|%\W*\d|^.{1000}/s;

export interface Mapper {
  /** The top-level fields that it reads. */
  sourceFields: string[];
  /** Those of them that it reads only as they were written. */
  writtenFields: string[];
  /** The top-level fields that it writes. */
  targetFields: string[];
  /** Every target. Absent if a mapped value can be an object, whose keys only the record tells. */
  targetPaths?: string[];
  /** The targets whose entry says `"write": "always"`. */
  alwaysWritten: string[];
  /** Whether another time zone could give another result. */
  usesTimezone: boolean;
  /** It has a template that can give far more than it reads, and for some records only. */
  mayInflate: boolean;
  /** Gives a new object, and the same one for the same record whenever it is called. */
  map(record: DataRecord): DataRecord | Rejection;
  /** Why values were left out of a record that `map` gave. Absent if no entry says `ifInvalid: "skip"`. */
  invalidIn?(mapped: DataRecord): string[] | undefined;
  /** The opt-outs of a mapped record, with `match` or else its own match value. Undefined if it lacks either. */
  optOutsOf(values: DataRecord, match?: string): DataRecord | undefined;
  /** Maps only the field that identifies the record, which can name one that another field gets rejected. */
  mapMatch(record: DataRecord): DataRecord | Rejection;
}

/** The fields of both sides, or null for a side that cannot tell. */
export interface Sides {
  source: Field[] | null;
  destination: Field[] | null;
  timezone: string;
  /** The destination field that identifies a record. With it, a rejection carries the record's opt-outs. */
  matchOn?: string;
  /** For a destination that does not mark its opt-out fields: the part of a record that opts out. */
  optOutsIn?: OptOutsIn;
  /** Takes the place of `matchOn` where several fields do. */
  matchFields?: string[];
  /** Set for a source that respells values. */
  spelling?: Spelling;
  reads?: Input["reads"];
}

/** The object that a mapping builds: for each key, how its value is read or the object nested there. */
type Shape = Map<string, Read | Shape>;

/** Throws `invalid_input` for a mapping that cannot work between these sides. */
export async function compileMapping(mapping: Record<string, unknown>, sides: Sides): Promise<Mapper> {
  const { source: fields, spelling, timezone, reads } = sides;
  const input: Input = { fields, spelling, reads, used: new Set(), usedAsWritten: new Set(), zone: zoneOf(timezone) };
  const skipping = new Skipping();
  const count = { entries: 0, inflating: 0, objects: 0 };
  const top: Level = { path: "mapping", prefix: "", depth: 0, count, alwaysWritten: [], skipping };
  const shape = await shapeOf(mapping, input, sides.destination, top);
  const unmapped = sides.destination?.find((field) => field.required && !shape.has(field.name));
  if (unmapped) {
    const names = sides.source?.map((field) => field.name);
    const next = `Map a source field to it.${names?.length ? ` ${suggest(unmapped.name, names)}` : ""}`;
    throw invalid(`mapping.${unmapped.name}`, "the destination requires this field, and nothing maps to it.", next);
  }
  const { matchOn, matchFields = matchOn ? [matchOn] : [] } = sides;
  const parts = matchFields.flatMap((name) => [...partOf(shape, shape.has(name) ? [name] : name.split("."))]);
  const mapMatch = builder(new Map(parts));
  const { optOutsIn = markedIn(sides.destination?.filter(({ name }) => shape.has(name)) ?? []) } = sides;
  const optOutsOf = (values: DataRecord, match?: string) =>
    matchOn && optOutsIn ? optOutsAlone(values, matchFields, optOutsIn, match) : undefined;
  const build = skipping.around(builder(shape));
  const buildValid = builder(withoutRejections(shape)) as (record: DataRecord) => DataRecord;
  function map(record: DataRecord) {
    const mapped = UNREADABLE in record ? new Rejection(String(record[UNREADABLE])) : build(record);
    return mapped instanceof Rejection && optOutsIn
      ? new Rejection(mapped.reason, optOutsOf(buildValid(record)))
      : mapped;
  }
  return {
    sourceFields: [...input.used.union(input.usedAsWritten)],
    writtenFields: [...input.usedAsWritten.difference(input.used)],
    targetFields: [...shape.keys()],
    targetPaths: count.objects === 0 ? Object.keys(mapping) : undefined,
    alwaysWritten: top.alwaysWritten,
    mapMatch,
    mayInflate: top.count.inflating > 0,
    usesTimezone: input.zone.used === true,
    map,
    optOutsOf,
    invalidIn: skipping.isUsed ? (mapped) => skipping.reasonsOf(mapped) : undefined,
  };
}

interface Level {
  path: string;
  /** What comes before a target's name in a rejection. */
  prefix: string;
  depth: number;
  count: { entries: number; inflating: number; objects: number };
  alwaysWritten: string[];
  skipping: Skipping;
}

async function shapeOf(mapping: Record<string, unknown>, input: Input, fields: Field[] | null, level: Level) {
  const shape: Shape = new Map();
  const entries = Object.entries(mapping);
  level.count.entries += entries.length;
  if (entries.length === 0) throw invalid(level.path, "it maps no field.", 'Add one, such as "email": "email".');
  if (level.count.entries > MAX_ENTRIES) throw invalid("mapping", `it has over ${MAX_ENTRIES} entries.`, "Map fewer.");

  for (const [target, given] of entries) {
    const path = `${level.path}.${target.slice(0, 200)}`;
    const declared = fields?.find((field) => field.name === target);
    const slot: Slot = { path, target: level.prefix + target, declared };
    const keys = declared ? [target] : target.split(".");
    checkTarget(keys, slot, fields);
    const depth = level.depth + keys.length;
    if (depth > MAX_DEPTH) throw invalid(path, `it nests over ${MAX_DEPTH} levels deep.`, "Use a flatter shape.");

    const entry = parseEntry(given, path);
    if (entry.template && INFLATING.test(entry.template)) level.count.inflating++;
    if (mayGiveObject(entry, input.fields)) level.count.objects++;
    if (entry.write && level.prefix)
      throw invalid(path, "write cannot apply inside each.", "Move it to the outer entry.");
    if (entry.write === "always") level.alwaysWritten.push(target);
    if (dependsOnDestination(entry) && keys.length > 1)
      throw invalid(path, `${entry.write} cannot apply to a part of a field.`, `Map "${keys[0]}" as a whole.`);
    // Of a list that is mapped item by item, only the items' fields are read.
    const list = entry.each === undefined ? undefined : entry.from;
    const ofItem: Input["reads"] = (name, ...rest) => list && input.reads?.(`${list}.0.${name}`, ...rest);
    const ofRecord: Input["reads"] = (name, ...rest) => name !== list && input.reads?.(name, ...rest);
    const items: Input = { fields: null, reads: ofItem, used: new Set(), usedAsWritten: new Set(), zone: input.zone };
    const inside = { ...level, path: `${path}.each`, prefix: `${slot.target}.`, depth };
    const mapItem =
      typeof entry.each === "object"
        ? builder(await shapeOf(entry.each, items, null, inside))
        : entry.each === undefined
          ? undefined
          : reader(entry.each, inside.path, items);
    const read = await compileField(entry, slot, { ...input, reads: ofRecord }, mapItem);
    place(shape, keys, entry.ifInvalid === "skip" ? level.skipping.lenient(read) : read, path);
  }
  return shape;
}

function mayGiveObject({ from, value, map = {} }: Entry, fields: Field[] | null): boolean {
  const type = from === undefined ? undefined : (fields?.find(({ name }) => name === from)?.type ?? "json");
  return type === "json" || [value, ...Object.values(map)].some(isObject);
}

function checkTarget(keys: string[], { path, target, declared }: Slot, fields: Field[] | null): void {
  if (keys.some((key) => key === "" || key === "__proto__" || key === "toJSON" || key.length > 200)) {
    throw invalid(path, "this cannot be a field's name.", "Use 1 to 200 characters, and not __proto__ or toJSON.");
  }
  if (!fields || declared) return;
  checkVisible(target, fields, path);
  const parent = fields.find((field) => field.name === keys[0]);
  if (!parent) {
    const names = fields.map((field) => field.name);
    throw invalid(path, `the destination has no field "${target}".`, suggest(target, names));
  }
  if (parent.type !== "json") {
    const cause = `the destination's field "${parent.name}" is a ${parent.type}, which has no parts.`;
    throw invalid(path, cause, `Map "${parent.name}" as a whole.`);
  }
}

function place(shape: Shape, [key = "", ...rest]: string[], read: Read, path: string): void {
  const present = shape.get(key);
  if (present && (rest.length === 0 || !(present instanceof Map))) {
    throw invalid(path, `"${key}" is mapped both as a whole and in parts.`, "Keep one of the two.");
  }
  const value = rest.length === 0 ? read : (present ?? new Map());
  shape.set(key, value);
  if (value instanceof Map) place(value, rest, read, path);
}

/** The part of `shape` that builds the value at this path. */
function partOf(shape: Shape, [key, ...rest]: (string | undefined)[] = []): Shape {
  const part = shape.get(key as string);
  if (!part) return new Map();
  return new Map([[key as string, part instanceof Map && rest.length > 0 ? partOf(part, rest) : part]]);
}

/** A value that `shape` would reject is missing instead. */
function withoutRejections(shape: Shape): Shape {
  const lenient =
    (read: Read): Read =>
    (record) => {
      const value = read(record);
      return value instanceof Rejection ? undefined : value;
    };
  return new Map([...shape].map(([key, part]) => [key, part instanceof Map ? withoutRejections(part) : lenient(part)]));
}

/** The hot path. A nested object whose fields are all missing is itself missing. */
function builder(shape: Shape): (record: DataRecord) => DataRecord | Rejection {
  const keys = [...shape.keys()];
  const reads = [...shape.values()].map((part): Read => {
    if (!(part instanceof Map)) return part;
    const build = builder(part);
    return (record) => {
      const nested = build(record);
      for (const _ in nested) return nested;
      return undefined;
    };
  });
  return (record) => {
    const mapped: DataRecord = {};
    for (let index = 0; index < keys.length; index++) {
      const value = (reads[index] as Read)(record);
      if (value === undefined) continue;
      if (value instanceof Rejection) return value;
      mapped[keys[index] as string] = value;
    }
    return mapped;
  };
}
