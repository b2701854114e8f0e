import { z } from "zod";

/**
 * One row of customer data, as JSON values. Times are ISO 8601 strings. A number that a double cannot hold exactly
 * is a string of digits. An absent or undefined field is missing, which is not the same as null.
 */
export type DataRecord = Record<string, unknown>;

export const fieldType = z.enum(["string", "number", "boolean", "date", "datetime", "email", "phone", "array", "json"]);
export type FieldType = z.infer<typeof fieldType>;

export const field = z.object({
  name: z.string(),
  type: fieldType,
  /** A destination refuses a record without it. */
  required: z.boolean().optional(),
  /** The only values that it takes. */
  options: z.array(z.string()).optional(),
  /** It carries an opt-out: only `true` is ever sent, and that even when another value of the record is bad. */
  optOut: z.boolean().optional(),
  description: z.string().optional(),
});
export type Field = z.infer<typeof field>;

/** A field by name, or by a dotted path into nested objects and arrays. A literal name wins over a path. */
export function valueAt(record: DataRecord, path: string): unknown {
  if (Object.hasOwn(record, path)) return record[path];
  let value: unknown = record;
  for (const step of path.split(".")) {
    if (value === null) return null;
    if (typeof value !== "object" || !Object.hasOwn(value, step)) return undefined;
    value = (value as DataRecord)[step];
  }
  return value;
}

/** The one spelling under which a value identifies a record: trimmed, and in lower case if it is an address. */
export function foldMatch(value: string): string {
  const text = value.trim();
  return text.includes("@") ? text.toLowerCase() : text;
}
