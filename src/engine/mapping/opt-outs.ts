import { isObject } from "../../records/json.ts";
import { type DataRecord, type Field, valueAt } from "../../records/values.ts";
import { type Read, Rejection } from "./rejection.ts";

/** False or null would lift an opt-out, so they count as missing. */
export function onlyTrue(read: Read): Read {
  return (record) => {
    const value = read(record);
    return value === true || value instanceof Rejection ? value : undefined;
  };
}

/** Finds the part of a mapped record that says that its person has opted out. */
export type OptOutsIn = (values: DataRecord) => DataRecord;

/** Undefined if no field is marked as an opt-out. */
export function markedIn(fields: Field[]): OptOutsIn | undefined {
  const marked = fields.filter(({ optOut }) => optOut).map(({ name }) => name);
  if (marked.length === 0) return undefined;
  return (values) => Object.fromEntries(marked.filter((name) => values[name] === true).map((name) => [name, true]));
}

/** A bad phone number must not keep an opt-out from arriving, so it can be sent with nothing but the match value. */
export function optOutsAlone(
  values: DataRecord,
  matchFields: string[],
  optOutsIn: OptOutsIn,
  under?: string,
): DataRecord | undefined {
  let alone = optOutsIn(values);
  if (Object.keys(alone).length === 0) return undefined;
  for (const name of matchFields) {
    const match = under ?? valueAt(values, name);
    if (match == null || match === "") return undefined;
    alone = withValue(alone, Object.hasOwn(values, name) ? [name] : name.split("."), match);
  }
  return alone;
}

function withValue(values: DataRecord, [key = "", ...rest]: string[], value: unknown): DataRecord {
  const present = values[key];
  return { ...values, [key]: rest.length === 0 ? value : withValue(isObject(present) ? present : {}, rest, value) };
}
