import { z } from "zod";

/**
 * One row of customer data, as JSON values. Times are ISO 8601 strings. A number that a double cannot hold exactly
 * is a string of digits. An absent or undefined field is missing, which is not the same as null.
 */
export type DataRecord = Record<string, unknown>;

/**
 * Marks a source row that could not be read whole, with the reason as its value. The record has its key and its small
 * fields. A sync rejects it, and no condition excludes it, so that it never counts as gone.
 */
export const UNREADABLE = Symbol("unreadable");

/** On a record in which the source has respelled a value: the whole record as it was written. */
export const WRITTEN = Symbol("written");

/** On a stream's list of fields: the names of the hidden columns, which are not in the list. */
export const HIDDEN = Symbol("hidden");

/** Stands in a view for the value of a hidden column. */
export const MASK = "[hidden]";

export const fieldType = z.enum(["string", "number", "boolean", "date", "datetime", "email", "phone", "array", "json"]);
export type FieldType = z.infer<typeof fieldType>;

export interface Field {
  name: string;
  type: FieldType;
  /** The type was judged from some of the values, so others may not fit it, and it can change. */
  inferred?: boolean;
  /** A destination refuses a record without it. */
  required?: boolean;
  /** At a destination: it takes no null, or has a default that a null would replace in a new record. */
  needsValue?: boolean;
  /** At a destination: a new record can have a value in it that nobody wrote. */
  hasDefault?: boolean;
  /** The only values that it takes. */
  options?: string[];
  /** It carries an opt-out: only `true` is ever sent, and that even when another value of the record is bad. */
  optOut?: boolean;
  /** At a destination, it takes the place of the conversion to `type`. It gives undefined for a value that is invalid. */
  normalise?(value: unknown): unknown;
  /** At a destination: the form in which it stores a value. Two values with the same form are no difference. */
  asStored?(value: unknown): unknown;
  description?: string;
}

export function fieldList(types: Record<string, FieldType>): Field[] {
  return Object.entries(types).map(([name, type]) => ({ name, type }));
}

/** A field by name, or by a dotted path into nested objects and arrays. A literal name wins over a path. */
export function valueAt(record: DataRecord, path: string): unknown {
  if (Object.hasOwn(record, path)) return record[path];
  let value: unknown = record;
  const steps = path.split(".");
  for (const [index, step] of steps.entries()) {
    if (value === null) return null;
    if (typeof value !== "object") return undefined;
    if (!Object.hasOwn(value, step)) {
      const rest = steps.slice(index).join(".");
      return Object.hasOwn(value, rest) ? (value as DataRecord)[rest] : undefined;
    }
    value = (value as DataRecord)[step];
  }
  return value;
}

/** The one spelling under which a value identifies a record: trimmed, and in lower case if it is an address. */
export function foldMatch(value: string): string {
  const text = value.trim();
  return text.includes("@") ? text.toLowerCase() : text;
}

/** Where a record has the hash that its source made of it. See `Selection.fingerprint`. */
export const FINGERPRINT = Symbol("fingerprint");
export const fingerprintOf = (record: DataRecord) => (record as { [FINGERPRINT]?: number })[FINGERPRINT] ?? 0;
