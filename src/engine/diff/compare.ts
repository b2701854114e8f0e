import { type DataRecord, valueAt } from "../../records/values.ts";

/** Destinations give numbers back as text, and leave out what is empty. */
export function sameValue(mapped: unknown, present: unknown): boolean {
  if (mapped === present || (mapped === null && present === undefined)) return true;
  const numeric =
    (typeof mapped === "number" && typeof present === "string") ||
    (typeof mapped === "string" && typeof present === "number");
  if (numeric) return mapped !== "" && present !== "" && Number(mapped) === Number(present);
  return JSON.stringify(mapped) === JSON.stringify(present);
}

export function sameValues(mapped: DataRecord, present: DataRecord): boolean {
  return Object.entries(mapped).every(([name, value]) => sameValue(value, present[name]));
}

/** The destination's values in the fields that the mapping writes. */
export function mappedPart(present: DataRecord, fields: string[]): DataRecord {
  return Object.fromEntries(fields.map((name) => [name, valueAt(present, name) ?? null]));
}

/** A mapped record as plain JSON values. An integer too large for a double becomes its digits. */
export function plainValues(values: DataRecord): DataRecord {
  return JSON.parse(JSON.stringify(values, (_, value) => (JSON.isRawJSON(value) ? value.rawJSON : value)));
}
