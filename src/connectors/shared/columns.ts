import type { DataRecord, Field } from "../../records/values.ts";

/** One field of a flat record, and how it is found in the provider's own object. */
export interface Column<Raw> extends Omit<Field, "name"> {
  value(raw: Raw): unknown;
}

export type Columns<Raw> = Record<string, Column<Raw>>;

export function fieldsOf<Raw>(columns: Columns<Raw>): Field[] {
  return Object.entries(columns).map(([name, { type, options, description }]) => ({
    name,
    type,
    ...(options && { options }),
    ...(description && { description }),
  }));
}

/** The columns that `names` and their dotted paths use, and `id`. Without names, all of them. */
export function pickColumns<Picked>(columns: Record<string, Picked>, names?: string[]): Record<string, Picked> {
  if (!names) return columns;
  const wanted = new Set(["id", ...names.map((name) => name.split(".")[0])]);
  return Object.fromEntries(Object.entries(columns).filter(([name]) => wanted.has(name)));
}

/** What the provider leaves out is null, so that a value removed there is cleared elsewhere. */
export function flatten<Raw>(columns: Columns<Raw>, raw: Raw): DataRecord {
  const record: DataRecord = {};
  for (const name in columns) record[name] = columns[name]?.value(raw) ?? null;
  return record;
}
