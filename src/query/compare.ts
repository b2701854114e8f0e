// When two values are the same, and which comes first, by the type of their field.
import Big from "big.js";
import { numbersIn } from "../records/numbers.ts";
import { type Comparable, comparable, compare, kindOf, readingsOf } from "../records/readings.ts";
import { type DataRecord, type FieldType, foldMatch, valueAt } from "../records/values.ts";
import { undecidedError } from "../records/where.ts";

/** A short exponent, since exact arithmetic would spell out every digit of a long one. */
const NUMERIC = /^-?(?:\d{1,400}(?:\.\d{0,400})?|\.\d{1,400})(?:e[+-]?\d{1,3})?$/i;

/** Null, missing and empty text: what a join never matches and an aggregate leaves out. */
export function isBlank(value: unknown): boolean {
  return value == null || (typeof value === "string" && value.trim() === "");
}

/** Whether there are records, and none of them has this field. */
export const lacks = (records: DataRecord[], field: string) =>
  records.length > 0 && records.every((record) => valueAt(record, field) === undefined);

export function decimalOf(value: unknown): Big | undefined {
  const text = typeof value === "number" || typeof value === "string" ? String(value).trim() : "";
  const [plain = "", other] = NUMERIC.test(text) ? [text] : numbersIn(text);
  return other === undefined && NUMERIC.test(plain) ? new Big(plain) : undefined;
}

/** Equal for values that are the same under `type`: 7 and "7.0", two spellings of an instant or of an address. */
export function identityOf(value: unknown, type: FieldType | undefined): string {
  if (typeof value === "object") return JSON.stringify(value);
  const text = String(value);
  if (type === "number") return Number.isSafeInteger(value) ? text : (decimalOf(value)?.toFixed() ?? foldMatch(text));
  if (type === "date" || type === "datetime") return String(timeOf(text) ?? text);
  return type === "boolean" ? text.toLowerCase() : foldMatch(text);
}

/** The type under which two fields are matched: text gives way to the other side's type. */
export function commonType(...types: (FieldType | undefined)[]): FieldType | undefined {
  return (["number", "datetime", "date", "boolean"] as const).find((type) => types.includes(type));
}

/** Null for what has no place in the order. */
export type Rank = Comparable | null;

/** A number or date with two readings sorts as text. That is an error if the caller asked for an order by `name`. */
export function rankOf(value: unknown, type: FieldType | undefined, name?: string): Rank {
  if (isBlank(value)) return null;
  const kind = typeof value === "string" ? kindOf(type) : undefined;
  if (!kind) return comparable(value, type);
  const [rank = String(value), other] = readingsOf(value, kind);
  if (other === undefined)
    return kind === "time" && typeof rank === "number" ? rank + Number(`0.${belowMillisecond(String(value))}`) : rank;
  if (name) throw undecidedError("orderBy", name, { kind, cause: "ambiguous" }, "a record");
  return String(value);
}

export const signOf = (direction: string | undefined) => (direction === "desc" ? (-1 as const) : (1 as const));

/** Numbers come before texts, and null comes last in either direction. */
export function compareRanks(a: Rank, b: Rank, sign: 1 | -1): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  const byKind = Number(typeof a === "string") - Number(typeof b === "string");
  return sign * (byKind || compare(a, b));
}

/** The digits that a database keeps and `Date` drops. */
const belowMillisecond = (time: string) => /\.\d{3}(\d*[1-9])/.exec(time)?.[1] ?? "";

function timeOf(text: string): string | undefined {
  const ms = comparable(text, "datetime");
  return Number.isNaN(ms) ? undefined : `${ms}.${belowMillisecond(text)}`;
}
